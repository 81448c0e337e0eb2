/** @import { Face } from "../../server/web/client/mien.js" */

/** @typedef {Pick<Face, "box"> & Partial<Face>} DrawnFace */

/** @type {[part: "jaw" | "nose" | "brows" | "eyes" | "mouth", first: number, last: number, closed?: boolean][]} */
const OUTLINES = [
  ["jaw", 0, 16],
  ["brows", 17, 21],
  ["brows", 22, 26],
  ["nose", 27, 30],
  ["nose", 31, 35],
  ["eyes", 36, 41, true],
  ["eyes", 42, 47, true],
  ["mouth", 48, 59, true],
  ["mouth", 60, 67, true],
];

/** @param {DrawnFace} face The corners of a frame round it. */
function cornersOf({ box }) {
  const [x, y, width, height] = [
    box.x - 0.12 * box.width,
    box.y - 0.25 * box.height,
    1.24 * box.width,
    1.37 * box.height,
  ];
  const arm = 0.14 * width;
  const corners = [1, -1].flatMap((across) => [1, -1].map((down) => [across, down]));
  return corners
    .map(([across, down]) => {
      const [left, top] = [across > 0 ? x : x + width, down > 0 ? y : y + height];
      return `M${left + across * arm} ${top}H${left}V${top + down * arm}`;
    })
    .join("");
}

/** @param {DrawnFace} face @returns {[name: string, path: string][]} */
function strokesOf(face) {
  const { landmarks = [], irises = [], gaze, box } = face;
  /** @type {[string, string][]} */
  const strokes = [["box", cornersOf(face)]];
  const hidden = {
    brows: face.brows_hidden,
    eyes: face.eyes_hidden,
    mouth: face.mouth_hidden,
    jaw: false,
    nose: false,
  };
  for (const [part, first, last, closed] of landmarks.length ? OUTLINES : []) {
    const line = `M${landmarks.slice(2 * first, 2 * last + 2).join(" ")}${closed ? "Z" : ""}`;
    if (hidden[part] || !face.success) {
      strokes.push([`${part} unjudged`, line]);
      continue;
    }
    let dots = "";
    for (let i = first; i <= last; ++i) dots += `M${landmarks[2 * i]} ${landmarks[2 * i + 1]}h0`;
    strokes.push([part, line], [`${part} dots`, dots]);
  }
  for (let i = 0; gaze && i < irises.length; i += 2) {
    const [yaw, pitch] = [gaze.yaw_deg, gaze.pitch_deg].map((degrees) => (degrees * Math.PI) / 180);
    const [across, down] = [0.9 * box.width * Math.sin(yaw) * Math.cos(pitch), -0.9 * box.width * Math.sin(pitch)];
    const [x, y] = irises.slice(i);
    strokes.push(["gaze", `M${x} ${y}l${across} ${down}`], ["gaze dots", `M${x + across} ${y + down}h0`]);
  }
  return strokes;
}

/**
 * Draws over a picture that is fitted into the same box as `svg`.
 * @param {SVGSVGElement} svg @param {{ width: number, height: number }} picture
 * @param {DrawnFace[]} faces @param {DrawnFace} [chosen]
 */
export function drawFaces(svg, { width, height }, faces, chosen) {
  // Pixel centres are whole numbers.
  svg.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  svg.replaceChildren();
  for (const face of faces) {
    const group = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
    group.classList.toggle("other", face !== chosen);
    for (const [name, line] of strokesOf(face)) {
      const path = group.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      path.setAttribute("class", name);
      path.setAttribute("d", line);
    }
  }
}
