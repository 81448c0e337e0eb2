import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import * as support from "./support.js";

const { ASTRONAUT, checkFit, DRIFTING, film, mien, NARROW, openPage, pointCameraAt, press, rowsOf } = support;
const { HEAD, sees, serve, TWO_PEOPLE, unitIs, valueOf } = support;

/** Drops a file on the page, as from a file manager. */
async function drop(page, path, type) {
  const file = { name: path.split("/").at(-1), type, base64: fs.readFileSync(path, "base64") };
  const dataTransfer = await page.evaluateHandle(({ name, type, base64 }) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name, { type }));
    return transfer;
  }, file);
  await page.dispatchEvent("#stage", "drop", { dataTransfer });
}

async function download(page, ask = () => press(page, "Download CSV")) {
  const [file] = await Promise.all([page.waitForEvent("download"), ask()]);
  return fs.readFileSync(await file.path(), "utf8");
}

/** A very busy machine may drop every frame of the two seconds. The page says so, and one asks again. */
async function setRestingFace(page, ask) {
  for (let tries = 0; tries < 5 && (await page.locator("#rest").innerText()) === "Set resting face"; ++tries) {
    await ask();
    await sees(page, "#hint", /The resting face (is|was not) set/);
  }
  await unitIs(page, 12, "absent");
}

function assertRising(rows) {
  rows.slice(1).forEach((row, i) => assert.ok(+row.frame > +rows[i].frame && +row.timestamp > +rows[i].timestamp));
}

test("the camera: a face, bars, a timeline, a resting face, a restart of the server and the CSV", async (t) => {
  const server = await serve(t);
  const [requests, configs] = [[], []];
  const prepare = (page) => {
    page.on("request", (request) => requests.push(request.url()));
    page.on("websocket", (socket) =>
      socket.once("framesent", ({ payload }) => configs.push(JSON.parse(payload).config)),
    );
  };
  const page = await openPage(t, server.url, { prepare });
  await sees(page, '[data-au="12"]', "Lip corner puller");
  await checkFit(page, "welcome-wide");
  await press(page, "Start the camera");
  await unitIs(page, 12, "present");
  await sees(page, "#rate", /\d+ frames\/s/);
  await sees(page, "#latency", /\d+ ms/);
  assert.equal(await page.locator("#faces .mouth.dots").count(), 2);
  await sees(page, "#gaze", /\d°/);
  assert.equal(await page.locator("#faces .gaze.dots").count(), 2);
  assert.match(configs[0].video.codec, /H264|VP8/);
  const drawn = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  const before = await drawn();
  await checkFit(page, "camera-wide");

  await setRestingFace(page, () => press(page, "Set resting face"));
  assert.notEqual(await drawn(), before);

  await server.stop("SIGKILL");
  await sees(page, "#problem", /The server is gone.*Trying again/);
  assert.equal(await page.locator("#faces path").count(), 0);
  await checkFit(page, "gone-wide");
  await serve(t, [], server.port);
  await sees(page, "#server", "Connected");
  await sees(page, "#rate", /\d/);
  await unitIs(page, 12, "absent");
  await press(page, "Clear resting face");
  await unitIs(page, 12, "present");

  await press(page, "Stop");
  await page.getByRole("button", { name: "Zoom in" }).waitFor();
  const csv = await download(page);
  assert.equal(csv.split("\n")[0], mien("analyze", ASTRONAUT).split("\n")[0]);
  const rows = rowsOf(csv);
  assertRising(rows);
  const stages = new Set(rows.map((row) => `face ${row.face_id}: ${row.AU12_c}`));
  assert.deepEqual([...stages], ["face 0: 1", "face 0: 0", "face 1: 0", "face 2: 1"]);
  assert.deepEqual(
    requests.filter((url) => !url.includes(server.url)),
    [],
  );
});

test("on a phone, by keyboard, with a token, and in a browser without WebCodecs", async (t) => {
  fs.writeFileSync("tokens", "sesame?>\n");
  const server = await serve(t, ["--token-file", "tokens"]);
  const urls = [];
  const prepare = async (page) => {
    page.on("request", (request) => urls.push(request.url()));
    page.on("websocket", (socket) => urls.push(socket.url()));
    await page.addInitScript(() => (globalThis.VideoEncoder = globalThis.MediaStreamTrackProcessor = undefined));
  };
  const page = await openPage(t, server.url, { prepare, viewport: NARROW, isMobile: true, colorScheme: "dark" });
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await sees(page, "#problem", "This server needs a token.");
  await checkFit(page, "token-narrow");
  await page.keyboard.type("wrøng\n");
  await sees(page, "#problem", "does not accept this token");
  await page.keyboard.type("sesame?>\n");
  await sees(page, "#server", "Connected");
  await keys("Enter");
  await unitIs(page, 12, "present");
  await sees(page, "#rate", /\d/);
  await checkFit(page, "camera-narrow");
  await keys("Tab", "Tab");
  await setRestingFace(page, () => keys("Space"));
  assertRising(rowsOf(await download(page, () => keys("Tab", "Enter"))));
  await keys("Tab", "ArrowRight");
  await sees(page, '[data-au="12"] .value', /^\d\.\d$/);

  fs.writeFileSync("tokens", "another\n");
  server.signal("SIGHUP");
  await sees(page, "#problem", "does not accept this token");
  await page.keyboard.type("another\n");
  await page.locator("#faces .box").waitFor({ state: "attached" });
  assert.doesNotMatch(urls.join() + server.log, /same|another/);
});

test("it says when the camera is refused, the server is full and no face is seen", async (t) => {
  const server = await serve(t, ["--max-streams", "1"]);
  const refused = await openPage(t, server.url, { permissions: [] });
  await press(refused, "Start the camera");
  await sees(refused, "#problem", "The camera was refused");

  pointCameraAt("crop=320:240:0:0,drawbox=t=fill:c=gray");
  t.after(() => pointCameraAt(DRIFTING));
  const [first, second] = [await openPage(t, server.url), await openPage(t, server.url)];
  await press(first, "Start the camera");
  await sees(first, "#hint", "No face is seen");
  await press(first, "Set resting face");
  await sees(first, "#hint", "The resting face was not set");
  await press(second, "Start the camera");
  await sees(second, "#problem", /The server is full.*Trying again/);
  await press(first, "Stop");
  await sees(second, "#hint", "No face is seen");
  assert.equal(await second.locator("#problem").innerText(), "");
});

test("it says when a part is hidden, and neither draws nor judges that", async (t) => {
  pointCameraAt(`${HEAD},drawbox=x=105:y=112:w=100:h=65:t=fill:c=steelblue`);
  t.after(() => pointCameraAt(DRIFTING));
  const page = await openPage(t, (await serve(t)).url);
  await press(page, "Start the camera");
  await sees(page, "#hint", "The mouth is hidden");
  await unitIs(page, 12, "hidden");
  await unitIs(page, 4, "absent");
  await sees(page, '[data-part="mouth"] .badge', "hidden");
  assert.deepEqual(await Promise.all(["mouth", "eyes"].map((part) => page.locator(`.${part}.dots`).count())), [0, 2]);
  await checkFit(page, "hidden-wide");
  const row = rowsOf(await download(page)).at(-1);
  assert.deepEqual([row.AU12_c, row.AU04_c], ["", "0"]);
});

test("pictures", async (t) => {
  const page = await openPage(t, (await serve(t)).url);
  fs.copyFileSync(ASTRONAUT, "=<b>.png");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open a file")]);
  await chooser.setFiles("=<b>.png");
  await unitIs(page, 12, "present");
  assert.equal(await download(page), mien("analyze", "=<b>.png"));
  await press(page, "Set resting face");
  await unitIs(page, 12, "absent");
  await press(page, "Clear resting face");
  await unitIs(page, 12, "present");

  await drop(page, film("two.bmp", TWO_PEOPLE), "image/bmp");
  await page.getByRole("button", { name: "Next face" }).waitFor();
  const largestFirst = rowsOf(await download(page)).sort((a, b) => b.box_width - a.box_width);
  assert.deepEqual(largestFirst.map((row) => row.AU12_c).sort(), ["0", "1"]);
  for (const row of largestFirst) {
    await unitIs(page, 12, row.AU12_c === "1" ? "present" : "absent");
    assert.ok(Math.abs((await valueOf(page, 12)) - row.AU12_p) < 0.0051);
    await press(page, "Next face");
  }
  await checkFit(page, "picture-wide");

  fs.writeFileSync("notes.txt", "neither a picture nor a video");
  await drop(page, "notes.txt", "text/plain");
  await sees(page, "#problem", "cannot play “notes.txt”");
  await drop(page, "notes.txt", "image/jpeg");
  await sees(page, "#problem", "cannot read “notes.txt”");
});

test("a video, turned as phones store it, goes on after a restart of the server and can be reviewed", async (t) => {
  const server = await serve(t, ["--max-in-flight", "2"]);
  const page = await openPage(t, server.url);
  film("flat.mp4", `${DRIFTING},drawbox=t=fill:c=gray:enable='lt(t,2)',transpose=1`, 5);
  support.run("ffmpeg", "-v", "error", "-i", "flat.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "turned.mp4");
  const expected = rowsOf(mien("analyze", "turned.mp4"));
  // Stopping the server from the page's own event leaves no time for the video to end first.
  await page.exposeFunction("stopServer", () => server.stop("SIGKILL"));
  await page.locator("video").evaluate((video) => {
    const play = video.play.bind(video);
    const hold = async () => {
      if (video.currentTime < 0.3) return video.requestVideoFrameCallback(hold);
      video.play = async () => {};
      video.pause();
      await globalThis.stopServer();
      video.play = play;
    };
    hold();
  });
  await drop(page, "turned.mp4", "video/mp4");
  await sees(page, "#problem", "The server is gone");
  await serve(t, [], server.port);
  await sees(page, "#hint", /\d+ frames were analysed/);

  const rows = rowsOf(await download(page));
  assertRising(rows);
  assert.equal(rows[0].timestamp, "0.000000");
  assert.ok(rows.some((row) => row.success === "1"));
  for (const row of rows.filter(({ success }) => success === "1")) {
    const same = expected.find(({ timestamp }) => timestamp === row.timestamp);
    assert.ok(same, row.timestamp);
    assert.ok(row.timestamp >= 2 && Math.abs(row.roll_deg) < 20);
    assert.equal(row.AU12_c, "1");
  }

  await page.getByRole("slider").press("Home");
  await sees(page, "#hint", "No face is seen");
  await page.getByRole("slider").press("End");
  await unitIs(page, 12, "present");
  await page.locator("#faces .box").waitFor({ state: "attached" });
  await checkFit(page, "video-wide");
});
