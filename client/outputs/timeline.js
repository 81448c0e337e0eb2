const [ROW, LEFT, AXIS] = [30, 190, 24];
const [ABSENT, PRESENT] = ["A", "a"].map((letter) => letter.charCodeAt(0));
const rows = data.units.length;

const sourceChooser = add(document.body, "select");
const personChooser = add(document.body, "select");
const resetButton = add(document.body, "button", "Show all");
const canvas = add(document.body, "canvas");
Object.assign(canvas.style, { width: "100%", height: `${rows * ROW + AXIS}px`, display: "block", cursor: "grab", touchAction: "pan-y" });
add(document.body, "p",
  "Height is probability; orange means present, and grey that no face could be judged. Scroll to " +
  `zoom and drag to move. Model "${data.model}", checksum ${data.checksum}.`).className = "note";

let timeline, track, from, span, pointer;
const plotWidth = () => canvas.clientWidth - LEFT;
const stepAt = (x) => from + ((x - LEFT) / plotWidth()) * span;
const clock = (seconds, decimals) =>
  `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0")}`;

// The strongest letter of one AU in the steps that a column of pixels covers.
function strongest(row, x) {
  if (!track) return 0;
  const first = Math.floor(stepAt(x)) - track.first;
  const end = Math.min(Math.max(first + 1, Math.floor(stepAt(x + 1)) - track.first), track.cells.length / rows);
  let code = 0;
  for (let step = Math.max(first, 0); step < end; ++step) code = Math.max(code, track.cells.charCodeAt(step * rows + row));
  return code;
}

const probability = (code) => (code - (code >= PRESENT ? PRESENT : ABSENT)) / 25;

function drawRow(pen, row) {
  const bottom = (row + 1) * ROW;
  for (let x = LEFT; x < canvas.clientWidth; ++x) {
    const code = strongest(row, x);
    const height = code < ABSENT ? ROW - 3 : Math.max(1, probability(code) * (ROW - 3));
    pen.fillStyle = code < ABSENT ? "#eceff2" : code >= PRESENT ? "#d55e00" : "#8fb4d0";
    pen.fillRect(x, bottom - height, 1, height);
  }
  pen.fillStyle = "#1c2430";
  pen.fillText(data.units[row], 0, bottom - 8);
  const code = pointer >= LEFT ? strongest(row, pointer) : 0;
  if (code >= ABSENT) pen.fillText(probability(code).toFixed(2), LEFT - 32, bottom - 8);
}

function drawAxis(pen) {
  const seconds = span * timeline.step;
  const tick = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600].find((s) => seconds / s < 14) ?? seconds / 10;
  for (let i = Math.ceil((from * timeline.step) / tick); i * tick < from * timeline.step + seconds; ++i) {
    const x = LEFT + (((i * tick) / timeline.step - from) / span) * plotWidth();
    pen.fillRect(x, rows * ROW, 1, 6);
    pen.fillText(clock(i * tick, tick < 1 ? 1 : 0), x + 3, rows * ROW + 17);
  }
  if (pointer >= LEFT) {
    pen.fillRect(pointer, 0, 1, rows * ROW);
    pen.fillText(clock(stepAt(pointer) * timeline.step, 2), 0, rows * ROW + 17);
  }
}

function draw() {
  span = Math.min(Math.max(span, 20), timeline.steps);
  from = Math.min(Math.max(from, 0), timeline.steps - span);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  for (let row = 0; row < rows; ++row) drawRow(pen, row);
  drawAxis(pen);
}

let frameRequest;
function redraw() {
  cancelAnimationFrame(frameRequest);
  frameRequest = requestAnimationFrame(draw);
}

resetButton.onclick = () => {
  [from, span] = [0, timeline.steps];
  draw();
};
personChooser.onchange = () => {
  track = timeline.tracks[personChooser.selectedIndex];
  redraw();
};
sourceChooser.onchange = () => {
  timeline = data.timelines[sourceChooser.selectedIndex];
  timeline.tracks.sort((a, b) => b.cells.length - a.cells.length);
  personChooser.replaceChildren();
  for (const { name } of timeline.tracks) add(personChooser, "option", name);
  if (!timeline.tracks.length) add(personChooser, "option", "no face");
  personChooser.onchange();
  resetButton.onclick();
};
canvas.onwheel = (event) => {
  event.preventDefault();
  const fixedStep = stepAt(event.offsetX);
  span = Math.max(20, span * Math.exp(event.deltaY / 400));
  from += fixedStep - stepAt(event.offsetX);
  redraw();
};
canvas.onpointermove = (event) => {
  if (event.buttons) from -= (event.movementX / plotWidth()) * span;
  pointer = event.offsetX;
  redraw();
};

for (const { source } of data.timelines) add(sourceChooser, "option", source);
if (data.timelines.length) {
  window.onresize = redraw;
  sourceChooser.onchange();
}
