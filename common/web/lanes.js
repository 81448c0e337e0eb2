import { add, clock, setText } from "./dom.js";
import { gradeOf } from "./trust.js";

/** @import { ModelInfo } from "../../server/web/client/mien.js" */
/** @import { Reading, Track } from "./track.js" */

const [NOSE_WRINKLER, BLINK] = [9, 45];
const PARTS = { brows: "Brows", eyes: "Eyes", mouth: "Nose and mouth" };
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const SHORTEST_VIEW_SECONDS = 1;
// A running timeline moves by about a pixel in this time.
const RUNNING_REDRAW_MS = 100;

/** @param {number} unit @returns {keyof typeof PARTS} */
const partOf = (unit) => (unit <= 4 ? "brows" : unit <= 7 || (unit >= 41 && unit <= 46) ? "eyes" : "mouth");

/** A row for each AU: its name, a bar for one moment, and its lane of the timeline. */
export class Lanes {
  /** Called when the user goes to a moment. @type {(seconds: number) => void} */
  onSeek = () => {};
  /** @type {Track | undefined} */
  #track;
  /** @type {"probability" | "intensity"} */
  #measure = "probability";
  #whole = { start: 0, end: 20 };
  #view = { start: 0, seconds: 20 };
  #now = 0;
  #redrawing = false;
  #drawnAtMs = -Infinity;
  /** @type {{ index: number, number: number, element: HTMLElement, bar: HTMLElement, value: HTMLElement }[]} */
  #rows = [];
  #root;
  #list;
  #time;
  #plot;
  #canvas;
  #playhead;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    root.classList.add("lanes");
    root.dataset.measure = this.#measure;
    const toolbar = add(root, "div", { class: "toolbar" });
    add(toolbar, "h2", {}, "Action Units");
    this.#time = add(toolbar, "span", { class: "time" });
    this.#addZoomButtons(add(toolbar, "div", { class: "zoom" }));
    this.#addMeasureSwitch(add(toolbar, "div", { class: "switch", role: "radiogroup", "aria-label": "Measure" }));
    const body = add(root, "div", { class: "body" });
    this.#list = add(body, "div", { class: "rows" });
    this.#plot = add(body, "div", { class: "plot", role: "slider", tabindex: 0, "aria-label": "Timeline" });
    this.#canvas = add(this.#plot, "canvas");
    this.#playhead = add(this.#plot, "div", { class: "playhead" });
    const legend = add(root, "p", { class: "legend" });
    const keys = { present: "present", absent: "absent", hidden: "not judged", none: "no face", weak: "weak evidence" };
    for (const [key, text] of Object.entries(keys)) add(legend, "span", { "data-key": key }, text);
    this.#followPointer();
    this.#followKeys();
    new ResizeObserver(() => this.#redraw()).observe(this.#plot);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#redraw();
  }

  /** @param {ModelInfo} model @returns {number} How many AUs a Track of it has. */
  setModel(model) {
    const units = model.action_units.map((unit) => ({ ...unit, weak: gradeOf(unit) === "weak" }));
    const all = model.blinks ? [...units, { number: BLINK, name: "Blink", threshold: 0, weak: false }] : units;
    this.#list.replaceChildren();
    this.#rows = [];
    for (const [part, title] of Object.entries(PARTS)) {
      if (!all.some((unit) => partOf(unit.number) === part)) continue;
      const group = add(this.#list, "section", { "data-part": part });
      add(add(group, "h3", {}, title), "span", { class: "badge" }, "hidden");
      all.forEach(({ number, name, threshold, weak }, index) => {
        if (partOf(number) !== part) return;
        const element = add(group, "div", { class: weak ? "row weak" : "row", "data-au": number });
        add(element, "span", { class: "code" }, String(number));
        add(element, "span", { class: "name" }, name || `AU${number}`);
        const bar = add(element, "span", { class: "bar", role: "meter", "aria-label": `AU${number} ${name}` });
        bar.style.setProperty("--threshold", String(threshold));
        this.#rows.push({ index, number, element, bar, value: add(element, "span", { class: "value" }) });
      });
    }
    this.#redraw();
    return all.length;
  }

  /**
   * @param {Track | undefined} track @param {number} start @param {number} end
   * @param {"still" | "running" | "recorded"} kind Only a recording can be searched; a still has no timeline.
   */
  setTrack(track, start, end, kind) {
    const sameTimes = start === this.#whole.start && end === this.#whole.end;
    this.#track = track;
    this.#whole = { start, end };
    this.#root.dataset.kind = kind;
    this.#plot.inert = kind !== "recorded";
    this.#plot.ariaValueMin = String(start);
    this.#plot.ariaValueMax = String(end);
    if (sameTimes && kind === "recorded") this.#redraw();
    else this.#setView(start, end - start);
  }

  /** Puts the playhead and the bars at a moment, and turns the page if it has left the view. @param {number} seconds */
  moveTo(seconds) {
    this.#now = seconds;
    const { start, seconds: span } = this.#view;
    if (seconds < start || seconds > start + span) this.#setView(seconds - 0.1 * span, span);
    this.#showNow();
  }

  /** @param {HTMLElement} parent */
  #addMeasureSwitch(parent) {
    for (const measure of /** @type {const} */ (["probability", "intensity"])) {
      const label = add(parent, "label");
      const choice = add(label, "input", { type: "radio", name: "measure" });
      add(label, "span", {}, measure[0].toUpperCase() + measure.slice(1));
      choice.checked = measure === this.#measure;
      choice.onchange = () => {
        this.#root.dataset.measure = this.#measure = measure;
        this.#redraw();
      };
    }
  }

  /** @param {HTMLElement} parent */
  #addZoomButtons(parent) {
    add(parent, "button", { "aria-label": "Zoom out" }, "−").onclick = () => this.#zoom(2, this.#now);
    add(parent, "button", { "aria-label": "Zoom in" }, "+").onclick = () => this.#zoom(0.5, this.#now);
  }

  #followPointer() {
    const plot = this.#plot;
    /** @param {MouseEvent} event */
    const secondsAt = (event) =>
      this.#view.start + ((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth) * this.#view.seconds;
    let grip = { x: 0, seconds: 0, dragged: false };
    plot.onpointerdown = (event) => {
      grip = { x: event.clientX, seconds: secondsAt(event), dragged: false };
      plot.setPointerCapture(event.pointerId);
    };
    plot.onpointermove = (event) => {
      if (!plot.hasPointerCapture(event.pointerId)) return;
      grip.dragged ||= Math.abs(event.clientX - grip.x) > 4;
      if (!grip.dragged) return;
      const { start, seconds } = this.#view;
      if (seconds < this.#whole.end - this.#whole.start)
        this.#setView(start + grip.seconds - secondsAt(event), seconds);
      else this.#seek(secondsAt(event));
    };
    plot.onpointerup = (event) => grip.dragged || this.#seek(secondsAt(event));
    plot.onwheel = (event) => {
      // A pinch on a touchpad comes as this too. Plain scrolling is left to the page.
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoom(Math.exp(event.deltaY / 200), secondsAt(event));
    };
  }

  #followKeys() {
    this.#plot.onkeydown = (event) => {
      const step = event.shiftKey ? 1 : (this.#track?.stepSeconds ?? 1);
      /** @type {Record<string, () => void>} */
      const actions = {
        ArrowLeft: () => this.#seek(this.#now - step),
        ArrowRight: () => this.#seek(this.#now + step),
        PageUp: () => this.#seek(this.#now - this.#view.seconds / 10),
        PageDown: () => this.#seek(this.#now + this.#view.seconds / 10),
        Home: () => this.#seek(this.#whole.start),
        End: () => this.#seek(this.#whole.end),
        "+": () => this.#zoom(0.5, this.#now),
        "=": () => this.#zoom(0.5, this.#now),
        "-": () => this.#zoom(2, this.#now),
      };
      if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    };
  }

  /** @param {number} seconds */
  #seek(seconds) {
    const last = this.#whole.end - (this.#track?.stepSeconds ?? 0) / 2;
    this.moveTo(Math.max(this.#whole.start, Math.min(seconds, last)));
    this.onSeek(this.#now);
  }

  /** @param {number} factor @param {number} fixed The moment that stays where it is. */
  #zoom(factor, fixed) {
    const { start, seconds } = this.#view;
    const span = Math.max(seconds * factor, SHORTEST_VIEW_SECONDS);
    this.#setView(fixed - ((fixed - start) * span) / seconds, span);
  }

  /** @param {number} start @param {number} span */
  #setView(start, span) {
    const seconds = Math.min(span, this.#whole.end - this.#whole.start);
    this.#view = { start: Math.max(this.#whole.start, Math.min(start, this.#whole.end - seconds)), seconds };
    this.#redraw();
  }

  /** @param {Reading} reading @returns {number | undefined} From 0 to 1. */
  #shareOf({ probability, intensity }) {
    return this.#measure === "probability" ? probability : intensity && intensity / 5;
  }

  #showNow() {
    const share = (this.#now - this.#view.start) / this.#view.seconds;
    this.#playhead.hidden = !this.#track || !(share >= 0 && share <= 1);
    this.#playhead.style.left = `${100 * share}%`;
    setText(this.#time, this.#track ? clock(this.#now, 2) : "");
    this.#plot.ariaValueNow = this.#now.toFixed(3);
    this.#plot.ariaValueText = this.#time.textContent;
    for (const { index, number, element, bar, value } of this.#rows) {
      const reading = this.#track?.read(index, this.#now) ?? { state: "none" };
      const figure = reading[this.#measure];
      element.dataset.state = reading.state;
      bar.style.setProperty("--share", String(this.#shareOf(reading) ?? 0));
      setText(value, figure?.toFixed(this.#measure === "probability" ? 2 : 1) ?? "–");
      bar.ariaValueMax = this.#measure === "probability" ? "1" : "5";
      bar.ariaValueNow = String(figure ?? 0);
      bar.ariaValueText = figure === undefined ? "not judged" : `${figure}, ${reading.state}`;
      // These two can go unjudged, or be judged, whatever happens to the rest of their part.
      if (number !== NOSE_WRINKLER && number !== BLINK)
        element.parentElement?.classList.toggle("covered", reading.state === "hidden");
    }
  }

  #redraw() {
    if (this.#redrawing) return;
    this.#redrawing = true;
    const draw = () => {
      this.#redrawing = false;
      this.#drawnAtMs = performance.now();
      this.#draw();
      this.#showNow();
    };
    if (this.#root.dataset.kind !== "running") requestAnimationFrame(draw);
    else setTimeout(draw, this.#drawnAtMs + RUNNING_REDRAW_MS - performance.now());
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.#plot;
    const pen = this.#canvas.getContext("2d");
    if (!pen || !width) return;
    const scale = Math.ceil(devicePixelRatio);
    if (this.#canvas.width !== width * scale || this.#canvas.height !== height * scale)
      Object.assign(this.#canvas, { width: width * scale, height: height * scale });
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.clearRect(0, 0, width, height);
    const style = getComputedStyle(this.#plot);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(`--${name}`);
    for (const { index, number, element } of this.#rows) {
      const colours = { none: colour("lane-empty"), hidden: colour("lane-hidden"), absent: colour(partOf(number)) };
      this.#drawLane(pen, index, { top: element.offsetTop + 2, height: element.offsetHeight - 4, width }, colours);
    }
    pen.font = `11px ${style.fontFamily}`;
    const { start, seconds } = this.#view;
    const tick = TICK_SECONDS.find((each) => (each / seconds) * width > 56) ?? seconds / 4;
    for (let i = Math.ceil(start / tick); i * tick <= start + seconds; ++i) {
      const x = Math.round(((i * tick - start) / seconds) * width);
      const label = clock(i * tick, tick < 1 ? 1 : 0);
      pen.fillStyle = colour("grid");
      pen.fillRect(x, 8, 1, height);
      pen.fillStyle = colour("quiet");
      if (x + 4 + pen.measureText(label).width < width) pen.fillText(label, x + 4, 18);
    }
  }

  /**
   * A column of pixels shows the strongest reading in its time, so that zooming out loses no event.
   * @param {CanvasRenderingContext2D} pen @param {number} unit
   * @param {{ top: number, height: number, width: number }} lane
   * @param {Record<"none" | "hidden" | "absent", string>} colours
   */
  #drawLane(pen, unit, { top, height, width }, colours) {
    const { start, seconds } = this.#view;
    const shapes = { none: new Path2D(), hidden: new Path2D(), absent: new Path2D(), present: new Path2D() };
    /** @type {{ x: number, state: Reading["state"], high: number }} */
    let run = { x: 0, state: "none", high: height };
    for (let x = 0; x <= width; ++x) {
      const time = start + (x / width) * seconds;
      const reading = this.#track?.read(unit, time, time + seconds / width) ?? { state: "none" };
      const high = "probability" in reading ? Math.max(1, (this.#shareOf(reading) ?? 0) * height) : height;
      if (x < width && reading.state === run.state && high === run.high) continue;
      shapes[run.state].rect(run.x, top + height - run.high, x - run.x, run.high);
      run = { x, state: reading.state, high };
    }
    for (const state of /** @type {const} */ (["none", "hidden", "absent", "present"])) {
      pen.fillStyle = colours[state === "present" ? "absent" : state];
      pen.globalAlpha = state === "absent" ? 0.38 : 1;
      pen.fill(shapes[state]);
    }
  }
}
