// The live page's view of one input's results.

import { byId, setText } from "./dom.js";
import { drawFaces } from "./faces.js";
import { Lanes } from "./lanes.js";
import { Track } from "./track.js";
import { showTrust } from "./trust.js";
import { frameHint } from "./wording.js";

/** @import { Face, FrameResult, ModelInfo } from "./mien.js" */

const RUNNING_SECONDS = 20;
// A hint waits this long, so that it does not flicker.
const SETTLE_SECONDS = 0.4;

/** @param {FrameResult} result */
const secondsOf = (result) => result.timestamp_us / 1e6;
/** @param {number[]} angles */
const degrees = (...angles) => angles.map((angle) => `${Math.round(angle)}°`.replace("-", "−")).join("\u2002");
/** @param {string} id @param {string | false | undefined} text */
const setFigure = (id, text) => setText(byId(id, HTMLElement), text || "–");

export class Display {
  lanes = new Lanes(byId("lanes", HTMLElement));
  /** What the page says while the frames give no cause for a hint. */
  #note = "";
  #hint = { shown: "", next: "", since: 0 };
  #checksum = "";
  #units = 0;
  #track = new Track(1);
  /** @type {"camera" | "video" | "picture"} */
  #kind = "camera";
  #duration = 0;
  #running = false;
  /** All of a file's, and a camera's last. @type {FrameResult[]} */
  #results = [];
  /** @type {FrameResult | undefined} */
  #shown;
  /** @type {number | undefined} */
  #faceId;
  /** @type {FrameResult["overlooked"]} */
  #overlooked;
  /** @type {{ atMs: number, latencyMs: number }[]} */
  #recent = [];

  /** @param {ModelInfo} model */
  setModel(model) {
    if (model.checksum === this.#checksum) return;
    this.#checksum = model.checksum;
    this.#units = this.lanes.setModel(model);
    this.#track = new Track(this.#units);
    showTrust(byId("trust", HTMLElement), model);
    byId("about", HTMLElement).hidden = false;
  }

  /** @param {"camera" | "video" | "picture"} kind */
  begin(kind, duration = 0) {
    [this.#kind, this.#duration, this.#running] = [kind, Number.isFinite(duration) ? duration : 0, true];
    this.#results = [];
    this.#faceId = this.#overlooked = undefined;
    this.#track = new Track(this.#units);
    this.#note = "";
    this.blank();
    this.lanes.setTrack(undefined, 0, this.#duration || RUNNING_SECONDS, kind === "picture" ? "still" : "running");
  }

  /** Takes away what would now be out of date. */
  blank() {
    this.#shown = undefined;
    this.#recent = [];
    this.#hint = { shown: "", next: "", since: 0 };
    byId("faces", SVGSVGElement).replaceChildren();
    byId("next-face", HTMLElement).hidden = true;
    for (const id of ["rate", "latency", "pose", "gaze"]) setFigure(id, "");
    this.say(this.#note);
  }

  /** @param {string} note @param {boolean} [urgent] It also takes the place of a hint. */
  say(note, urgent = false) {
    this.#note = note;
    setText(byId("hint", HTMLElement), (!urgent && this.#hint.shown) || note);
  }

  /** @param {FrameResult} result @param {number} latencyMs */
  add(result, latencyMs) {
    if (this.#kind === "camera") this.#results = [];
    this.#results.push(result);
    this.#overlooked = result.faces.length ? undefined : (result.overlooked ?? this.#overlooked);
    this.#track.add(secondsOf(result), this.#choose(result));
    this.#showTrack();
    this.#show(result, this.#kind === "picture");
    this.lanes.moveTo(secondsOf(result));
    this.#showSpeed(latencyMs);
  }

  /** The input is over, and its timeline can be searched. */
  end() {
    this.#running = false;
    if (this.#results.length) this.#showTrack();
    if (this.#kind === "camera") this.blank();
  }

  /** Shows the frame of a video that is on the screen at that time. @param {number} seconds */
  review(seconds) {
    const result = this.#results.findLast((each) => secondsOf(each) <= seconds + 0.001) ?? this.#results[0];
    if (!result) return;
    this.#show(result, true);
    this.lanes.moveTo(seconds);
  }

  /** The face whose AUs are shown. */
  face() {
    return this.#shown && this.#choose(this.#shown);
  }

  chooseNextFace() {
    const shown = this.#shown;
    if (!shown) return;
    const { faces } = shown;
    this.#faceId = faces[(faces.findIndex((face) => face === this.face()) + 1) % faces.length]?.id;
    if (this.#kind !== "camera") {
      this.#track = new Track(this.#units);
      for (const result of this.#results) this.#track.add(secondsOf(result), this.#choose(result));
      this.#showTrack();
    }
    this.#show(shown, true);
  }

  /**
   * The timeline stays with one face, and goes to the largest when that one has left.
   * @param {FrameResult} result @returns {Face | undefined}
   */
  #choose({ faces }) {
    const face = faces.find(({ id }) => id === this.#faceId) ?? faces.toSorted((a, b) => b.box.width - a.box.width)[0];
    if (this.#faceId === undefined || this.#kind === "camera") this.#faceId = face?.id ?? this.#faceId;
    return face;
  }

  #showTrack() {
    const end = this.#track.steps * this.#track.stepSeconds;
    if (this.#kind === "picture") this.lanes.setTrack(this.#track, 0, end, "still");
    else if (!this.#running) this.lanes.setTrack(this.#track, 0, end, "recorded");
    else if (this.#duration) this.lanes.setTrack(this.#track, 0, Math.max(end, this.#duration), "running");
    else
      this.lanes.setTrack(this.#track, Math.max(0, end - RUNNING_SECONDS), Math.max(end, RUNNING_SECONDS), "running");
  }

  /** @param {FrameResult} result @param {boolean} atOnce */
  #show(result, atOnce) {
    this.#shown = result;
    const face = this.#choose(result);
    drawFaces(byId("faces", SVGSVGElement), result, result.faces, face);
    byId("next-face", HTMLElement).hidden = result.faces.length < 2;
    setFigure("pose", face && degrees(face.yaw_deg, face.pitch_deg, face.roll_deg));
    setFigure("gaze", face?.gaze && degrees(face.gaze.yaw_deg, face.gaze.pitch_deg));
    const hint = frameHint(result, face, this.#overlooked);
    if (hint !== this.#hint.next) Object.assign(this.#hint, { next: hint, since: secondsOf(result) });
    const settled = atOnce || secondsOf(result) - this.#hint.since >= SETTLE_SECONDS;
    if (!settled || hint === this.#hint.shown) return;
    this.#hint.shown = hint;
    this.say(this.#note);
  }

  /** Means, renewed twice a second so that they can be read. @param {number} latencyMs */
  #showSpeed(latencyMs) {
    if (this.#kind === "picture") return setFigure("latency", `${Math.round(latencyMs)} ms`);
    if (Number.isNaN(latencyMs)) return;
    const atMs = performance.now();
    this.#recent.push({ atMs, latencyMs });
    const [first, ...rest] = this.#recent;
    if (atMs - first.atMs < 500) return;
    setFigure("rate", `${Math.round((1000 * rest.length) / (atMs - first.atMs))} frames/s`);
    setFigure("latency", `${Math.round(rest.reduce((sum, each) => sum + each.latencyMs, 0) / rest.length)} ms`);
    this.#recent = [{ atMs, latencyMs }];
  }
}
