/** @import { Face } from "../../server/web/client/mien.js" */

// A cell is two bytes: one of these marks, plus the probability in hundredths; then 1 plus the
// intensity in fiftieths, or 0 for none. Stronger is larger, so steps merge by their maximum.
// client/outputs/timeline.cc writes the same.
const [NO_FACE, NOT_JUDGED, ABSENT, PRESENT] = [0, 1, 2, 128];

/** @typedef {{ state: "none" | "hidden" | "absent" | "present", probability?: number, intensity?: number }} Reading */

/** One face's AUs over time, in equal steps. */
export class Track {
  /**
   * @param {number} units
   * @param {{ stepSeconds?: number, firstStep?: number, cells?: Uint8Array }} [stored]
   */
  constructor(units, { stepSeconds = 1 / 30, firstStep = 0, cells = new Uint8Array() } = {}) {
    this.stride = 2 * units;
    this.stepSeconds = stepSeconds;
    this.firstStep = firstStep;
    this.cells = cells;
    this.steps = cells.length / this.stride;
  }

  /** @param {number} seconds */
  stepAt(seconds) {
    return Math.floor(seconds / this.stepSeconds + 0.01) - this.firstStep;
  }

  /**
   * The strongest reading of one AU from `start` until `end`, or at `start`.
   * @param {number} unit @param {number} start @param {number} [end] @returns {Reading}
   */
  read(unit, start, end = start) {
    const first = this.stepAt(start);
    const last = Math.min(Math.max(first + 1, this.stepAt(end)), this.steps);
    let [mark, level] = [NO_FACE, 0];
    for (let at = Math.max(first, 0) * this.stride + 2 * unit; at < last * this.stride; at += this.stride) {
      mark = Math.max(mark, this.cells[at]);
      level = Math.max(level, this.cells[at + 1]);
    }
    if (mark < ABSENT) return { state: mark === NO_FACE ? "none" : "hidden" };
    return {
      state: mark < PRESENT ? "absent" : "present",
      probability: (mark - (mark < PRESENT ? ABSENT : PRESENT)) / 100,
      intensity: level ? (level - 1) / 50 : undefined,
    };
  }

  /** @param {number} seconds Not before those added so far. @param {Face | undefined} face */
  add(seconds, face) {
    const { stride } = this;
    const step = this.stepAt(seconds);
    if (this.cells.length <= step * stride) {
      const larger = new Uint8Array(2 * (step + 1) * stride);
      larger.set(this.cells);
      this.cells = larger;
    }
    // A frame lasts until the next one, unless the stream was broken in between.
    const held = this.steps > 0 && (step - this.steps) * this.stepSeconds < 1;
    for (let between = this.steps; held && between < step; ++between)
      this.cells.copyWithin(between * stride, (between - 1) * stride, between * stride);
    this.steps = step + 1;
    const cell = this.cells.subarray(step * stride, this.steps * stride).fill(NO_FACE);
    if (!face?.success) return;
    const blink = { hidden: face.blink === undefined, present: face.blink, probability: Number(face.blink) };
    [...face.action_units, { ...blink, intensity: face.blink_intensity }].slice(0, stride / 2).forEach((unit, i) => {
      cell[2 * i] = unit.hidden ? NOT_JUDGED : (unit.present ? PRESENT : ABSENT) + Math.round(100 * unit.probability);
      if (!unit.hidden && unit.intensity !== undefined) cell[2 * i + 1] = 1 + Math.round(50 * unit.intensity);
    });
  }
}
