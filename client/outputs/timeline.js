// The report: a recording beside its timeline. timeline.cc joins this to the modules that it imports.

import { add, byId, clock, setText } from "./dom.js";
import { drawFaces } from "./faces.js";
import { Lanes } from "./lanes.js";
import { Track } from "./track.js";
import { showTrust } from "./trust.js";

/**
 * As Timeline::ToJson and TimelinePage write them.
 * @typedef {{ name: string, first: number, cells: string, boxes: string }} StoredTrack
 * @typedef {{ source: string, link?: string, step: number, first: number, steps: number, frames: number,
 *   judged: number, width: number, height: number, tracks: StoredTrack[] }} StoredTimeline
 * @type {{ model: import("../../server/web/client/mien.js").ModelInfo, timelines: StoredTimeline[] }}
 */
const data = JSON.parse(byId("data", HTMLElement).textContent ?? "");

const [player, still] = [byId("video", HTMLVideoElement), byId("picture", HTMLImageElement)];
const [sourceChooser, personChooser] = ["source", "person"].map((id) => byId(id, HTMLSelectElement));
const fileField = byId("file", HTMLInputElement);
const lanes = new Lanes(byId("lanes", HTMLElement));
const unitCount = lanes.setModel(data.model);

/** @type {StoredTimeline} */
let timeline;
/** @type {{ name: string, track: Track, boxes: DataView }[]} */
let people = [];
let moment = 0;

/** @param {string} base64 */
function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {number} seconds */
function showMoment(seconds) {
  moment = seconds;
  lanes.moveTo(seconds);
  const faces = people.map(({ track, boxes }) => {
    const step = track.stepAt(seconds);
    if (step < 0 || step >= track.steps || track.read(0, seconds).state === "none") return undefined;
    const sides = [timeline.width, timeline.height, timeline.width, timeline.height];
    const [x, y, width, height] = sides.map((side, i) => (boxes.getInt16(8 * step + 2 * i) / 1e4) * side);
    return { box: { x, y, width, height } };
  });
  const seen = player.hidden && still.hidden ? [] : faces.filter((face) => face !== undefined);
  drawFaces(byId("faces", SVGSVGElement), timeline, seen, faces[personChooser.selectedIndex]);
}

/** @param {string} text Empty if the recording can be shown. */
function showMissing(text) {
  const isPicture = timeline.frames === 1 && timeline.first === 0;
  player.hidden = Boolean(text) || isPicture;
  still.hidden = Boolean(text) || !isPicture;
  byId("missing", HTMLElement).hidden = !text;
  setText(byId("why", HTMLElement), text);
  showMoment(moment);
}

/** @param {string | undefined} link */
function showRecording(link) {
  player.pause();
  showMissing(link ? "" : "This input is not one file, so there is no recording to play.");
  if (!link) return;
  const shown = still.hidden ? player : still;
  shown.onerror = () =>
    shown.hidden || showMissing(`“${timeline.source}” is not where it was, or this browser cannot show its format.`);
  shown.src = link;
}

function showPerson() {
  const [start, end] = [timeline.first * timeline.step, timeline.steps * timeline.step];
  const track = people[personChooser.selectedIndex]?.track ?? new Track(unitCount, { stepSeconds: timeline.step });
  lanes.setTrack(track, start, end, timeline.frames === 1 ? "still" : "recorded");
  showMoment(moment);
}

function showSource() {
  timeline = data.timelines[sourceChooser.selectedIndex];
  people = timeline.tracks.map(({ name, first, cells, boxes }) => ({
    name,
    track: new Track(unitCount, { stepSeconds: timeline.step, firstStep: first, cells: bytesOf(cells) }),
    boxes: new DataView(bytesOf(boxes).buffer),
  }));
  people.sort((a, b) => b.track.steps - a.track.steps);
  personChooser.replaceChildren();
  for (const { name } of people.length ? people : [{ name: "no face" }]) add(personChooser, "option", {}, name);
  const figures = {
    length: clock((timeline.steps - timeline.first) * timeline.step, 1),
    frames: timeline.frames.toLocaleString("en"),
    judged: `${((100 * timeline.judged) / timeline.frames).toFixed(1)}%`,
    step: `${Math.round(1000 * timeline.step)} ms`,
  };
  for (const [id, text] of Object.entries(figures)) setText(byId(id, HTMLElement), text);
  moment = timeline.first * timeline.step;
  showPerson();
  showRecording(timeline.link);
}

function followPlayer() {
  if (player.hidden) return;
  // A player that has ended still shows the last frame.
  showMoment(player.ended ? Math.min(player.currentTime, (timeline.steps - 0.1) * timeline.step) : player.currentTime);
  if (!player.paused) requestAnimationFrame(followPlayer);
}

lanes.onSeek = (seconds) => {
  showMoment(seconds);
  if (!player.hidden) player.currentTime = seconds;
};
player.onplay = player.onseeked = followPlayer;
player.onloadedmetadata = () => {
  // A browser that knows only the sound's codec plays that, with no error.
  if (player.videoWidth) player.currentTime = moment;
  else player.dispatchEvent(new Event("error"));
};
byId("lanes", HTMLElement).addEventListener("keydown", (event) => {
  if (event.key !== " " || player.hidden || !(event.target instanceof HTMLDivElement)) return;
  event.preventDefault();
  if (player.paused) player.play().catch(() => {});
  else player.pause();
});
byId("choose", HTMLElement).onclick = () => fileField.click();
fileField.onchange = () => {
  if (fileField.files?.length) showRecording((timeline.link = URL.createObjectURL(fileField.files[0])));
};
sourceChooser.onchange = showSource;
personChooser.onchange = showPerson;

showTrust(byId("trust", HTMLElement), data.model);
for (const { source } of data.timelines) add(sourceChooser, "option", {}, source);
if (data.timelines.length) {
  showSource();
} else {
  byId("choose", HTMLElement).hidden = true;
  setText(byId("why", HTMLElement), "No input could be analysed.");
}
