// The live page: which input is analysed, and what the buttons do.

import { Display } from "./display.js";
import { byId, setText } from "./dom.js";
import { analyze, analyzeImage, listModels, MienError } from "./mien.js";
import { cameraProblem, restingProblem, serverProblem } from "./wording.js";

/** @import { Analysis, Baseline, ModelInfo } from "./mien.js" */

/**
 * One input's analysis. Whatever is still under way for an older one has no effect.
 * @typedef {{ input: File | "camera", csv: BlobPart[], rows: boolean, camera?: MediaStream, analysis?: Analysis }} Run
 */

const AGAINST_REST = "The resting face is set, for everyone in view.";

const [video, picture] = [byId("video", HTMLVideoElement), byId("picture", HTMLImageElement)];
const [cameraButton, restButton, downloadButton] = ["camera", "rest", "download"].map((id) =>
  byId(id, HTMLButtonElement),
);
const [fileField, tokenField] = ["file", "token"].map((id) => byId(id, HTMLInputElement));
const tokenForm = byId("token-form", HTMLFormElement);
const display = new Display();
const model = new URLSearchParams(location.search).get("model") ?? undefined;

/** @type {Run | undefined} */
let run;
/** @type {Baseline[] | undefined} */
let baseline;
let token = "";
let measuring = false;
let fileUrl = "";
let greetTimer = 0;

const options = () => ({ model, landmarks: true, baseline });
/** @param {string} text */
const showProblem = (text) => setText(byId("problem", HTMLElement), text);

/** @param {"ready" | "waiting" | "failed"} state @param {string} text */
function showServer(state, text) {
  byId("server", HTMLElement).dataset.state = state;
  setText(byId("server", HTMLElement), text);
}

/** @param {ModelInfo} served */
function showConnected(served) {
  clearTimeout(greetTimer);
  display.setModel(served);
  showServer("ready", "Connected");
  showProblem("");
  if (tokenForm.contains(document.activeElement)) cameraButton.focus();
  tokenForm.hidden = true;
}

/** @param {unknown} error @param {boolean} retrying */
function showFailure(error, retrying) {
  const { brief, text } = serverProblem(error, Boolean(token));
  if (brief) showServer(retrying ? "waiting" : "failed", brief);
  showProblem(retrying ? `${text} Trying again…` : text);
  if (!(error instanceof MienError && error.status === "UNAUTHENTICATED")) return;
  tokenForm.hidden = false;
  tokenField.select();
}

function showButtons() {
  setText(cameraButton, run?.camera?.active || run?.analysis ? "Stop" : "Start the camera");
  setText(restButton, baseline ? "Clear resting face" : "Set resting face");
  // A face that comes and goes must not disable it, which would lose the keyboard's place.
  const canMeasure = run?.input === "camera" ? run.analysis : display.face()?.success;
  restButton.disabled = !baseline && !canMeasure;
  downloadButton.disabled = !run?.rows;
}

/** Finds out, before a first frame is sent, whether the server is there and wants a token. */
async function greet() {
  try {
    const models = await listModels({ token });
    const served = models.find(({ name }) => name === (model ?? "default")) ?? models[0];
    if (!run && served) showConnected(served);
  } catch (error) {
    const retrying = error instanceof MienError && error.status === "UNREACHABLE";
    if (run) return;
    showFailure(error, retrying);
    if (retrying) greetTimer = setTimeout(greet, 2000);
  }
}

function stop() {
  // Its failure, if any, is handled where it was started.
  run?.analysis?.stop().catch(() => {});
  for (const track of run?.camera?.getTracks() ?? []) track.stop();
}

/** @param {"camera" | "video" | "picture" | "welcome"} kind */
function showStage(kind) {
  byId("stage", HTMLElement).classList.toggle("mirrored", kind === "camera");
  byId("welcome", HTMLElement).hidden = kind !== "welcome";
  picture.hidden = kind !== "picture";
  video.hidden = kind !== "camera" && kind !== "video";
  video.controls = false;
  if (kind !== "camera") video.srcObject = null;
}

/** @param {Run} mine @param {string} name @param {MediaStream | HTMLVideoElement} frames */
async function follow(mine, name, frames) {
  let [checksum, count] = ["", 0];
  if (baseline) display.say(AGAINST_REST);
  mine.analysis = analyze(frames, {
    token,
    options: options(),
    csv: name,
    onInfo(info) {
      if (run !== mine) return;
      if (info.model.checksum === (checksum ||= info.model.checksum)) return showConnected(info.model);
      stop();
      checksum = "changed";
      showProblem("The server’s model has changed, so the analysis has stopped. The results so far can be downloaded.");
    },
    onRetry(error) {
      if (run !== mine) return;
      display.blank();
      showFailure(error, true);
      showButtons();
    },
    onCsv(text) {
      if (checksum === "changed") return;
      // A browser may keep a Blob on disk.
      if (mine.csv.push(text) > 10_000) mine.csv = [new Blob(mine.csv)];
    },
    onResult(result, latencyMs) {
      if (run !== mine || checksum === "changed") return;
      mine.rows = true;
      ++count;
      display.add(result, latencyMs);
      showButtons();
    },
  });
  showButtons();
  try {
    await mine.analysis.finished;
  } finally {
    mine.analysis = undefined;
    if (run === mine) display.end();
  }
  return count;
}

/** @param {Run} mine */
async function analyzeCamera(mine) {
  const { camera } = mine;
  if (!camera) return;
  showStage("camera");
  display.begin("camera");
  video.srcObject = camera;
  video.play().catch(() => {});
  camera.getVideoTracks()[0].onended = () => showProblem("The camera was disconnected.");
  try {
    await follow(mine, "camera", camera);
  } finally {
    for (const track of camera.getTracks()) track.stop();
    if (run === mine) showStage("welcome");
  }
}

/** @param {Run} mine @param {File} file */
async function analyzeVideo(mine, file) {
  showStage("video");
  video.src = fileUrl;
  await new Promise((resolve) => (video.onloadeddata = video.onerror = resolve));
  if (run !== mine) return;
  if (video.error || !video.videoWidth) {
    showStage("welcome");
    return showProblem(`This browser cannot play “${file.name}”. The command “mien analyze” reads many more formats.`);
  }
  display.begin("video", video.duration);
  const count = await follow(mine, file.name, video);
  if (run !== mine) return;
  video.controls = true;
  display.say(`${count} frames were analysed. Click the timeline to go to a moment.`, true);
}

/** The server reads JPEG and PNG. The browser converts the rest. @param {File} file */
function readablePicture(file) {
  if (file.type === "image/jpeg" || file.type === "image/png") return file;
  const canvas = new OffscreenCanvas(picture.naturalWidth, picture.naturalHeight);
  canvas.getContext("2d")?.drawImage(picture, 0, 0);
  return canvas.convertToBlob();
}

/** @param {Run} mine @param {File} file */
async function analyzePicture(mine, file) {
  showStage("picture");
  display.begin("picture");
  picture.src = fileUrl;
  await new Promise((resolve) => (picture.onload = picture.onerror = resolve));
  if (run !== mine) return;
  if (!picture.naturalWidth) {
    showStage("welcome");
    return showProblem(`This browser cannot read “${file.name}” as a picture.`);
  }
  const [bytes, startMs] = [await readablePicture(file), performance.now()];
  const { info, result, csv = "" } = await analyzeImage(bytes, { token, options: options(), csv: file.name });
  if (run !== mine) return;
  showConnected(info.model);
  display.add(result, performance.now() - startMs);
  Object.assign(mine, { csv: [csv], rows: true });
  if (baseline) display.say(AGAINST_REST);
}

/** @param {File | "camera"} input */
async function start(input) {
  /** @type {Run} */
  const mine = { input, csv: [], rows: false };
  if (input === "camera") {
    // Before the results on the page are given up.
    try {
      mine.camera = await navigator.mediaDevices.getUserMedia({
        video: { facingMode: "user", width: 640, height: 480 },
      });
    } catch (error) {
      return showProblem(cameraProblem(error));
    }
  }
  stop();
  run = mine;
  showProblem("");
  display.begin("camera");
  URL.revokeObjectURL(fileUrl);
  if (input !== "camera") fileUrl = URL.createObjectURL(input);
  try {
    if (input === "camera") await analyzeCamera(mine);
    else await (input.type.startsWith("image/") ? analyzePicture : analyzeVideo)(mine, input);
  } catch (error) {
    if (run === mine) showFailure(error, false);
  }
  showButtons();
}

/** @param {Analysis} analysis */
async function measureRestingFace(analysis) {
  measuring = true;
  display.say("Relax your face and hold still…", true);
  try {
    baseline = (await analysis.measureRestingFace()).baseline;
    display.say(AGAINST_REST, true);
  } catch (error) {
    display.say(restingProblem(error), true);
  }
  measuring = false;
  showButtons();
}

restButton.onclick = () => {
  if (measuring || !run) return;
  const { input, analysis } = run;
  if (input === "camera" && analysis && !baseline) return measureRestingFace(analysis);
  // A file is analysed again, against the frame that is shown.
  const judged = display.face()?.action_units.filter(({ hidden }) => !hidden);
  baseline = baseline ? undefined : judged?.map(({ number, probability }) => ({ action_unit: number, probability }));
  display.say("");
  if (input === "camera") analysis?.configure(options());
  else start(input);
  showButtons();
};

downloadButton.onclick = () => {
  if (!run) return;
  const href = URL.createObjectURL(new Blob(run.csv, { type: "text/csv" }));
  const name = run.input === "camera" ? "camera" : run.input.name;
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

cameraButton.onclick = () => {
  if (!run?.analysis) return start("camera");
  showProblem("");
  stop();
};

tokenForm.onsubmit = (event) => {
  event.preventDefault();
  token = tokenField.value.trim();
  if (run) start(run.input);
  else greet();
};

byId("open", HTMLElement).onclick = () => fileField.click();
byId("next-face", HTMLElement).onclick = () => display.chooseNextFace();
fileField.onchange = () => {
  if (fileField.files?.length) start(fileField.files[0]);
  // So that choosing the same file again is a change.
  fileField.value = "";
};

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer?.files.length) start(event.dataTransfer.files[0]);
};

// Once a video is analysed, the results follow its player.
display.lanes.onSeek = (seconds) => {
  if (video.controls) video.currentTime = seconds;
};
function review() {
  if (!video.controls) return;
  display.review(video.currentTime);
  showButtons();
  if (!video.paused) requestAnimationFrame(review);
}
video.onplay = video.onseeked = () => {
  if (video.controls) display.say("");
  review();
};

greet();
