import { add } from "./dom.js";

/** @import { ActionUnitInfo, ModelInfo } from "../../server/web/client/mien.js" */

/** @param {ActionUnitInfo} unit How well its presence agreed with the model's own labels. */
export function gradeOf({ auc, f1, positives }) {
  if (!auc) return "not measured";
  if (f1 < 0.5 || positives < 30) return "weak";
  return f1 < 0.75 ? "fair" : "good";
}

/** @param {HTMLElement} parent @param {ModelInfo} model */
export function showTrust(parent, model) {
  parent.replaceChildren();
  const words = add(parent, "div");
  const about = add(words, "p", {}, "The model ");
  add(about, "strong", {}, model.name);
  about.append(
    model.description ? ` says of itself: “${model.description}”.` : " does not say what it was trained on.",
  );
  for (const text of [
    "The figures are cross-validated on the model’s own training labels. Expect less on other people, cameras and " +
      "light, and check results against the picture before you rely on them.",
    "AUC is the chance that a face with the AU scores above one without. F1 says how often “present” is right and " +
      "not missed. Good is an F1 from 0.75; weak is one under 0.5, or fewer than 30 examples.",
    "A resting face can look like an AU, and speech moves the mouth’s. Mien reports muscle actions. It cannot tell " +
      "what someone feels, means or is.",
  ])
    add(words, "p", {}, text);
  add(words, "p", { class: "checksum" }, `Checksum ${model.checksum}`);

  const table = add(parent, "table");
  const head = add(add(table, "thead"), "tr");
  for (const title of ["Action Unit", "AUC", "F1", "Examples", "Evidence"]) add(head, "th", { scope: "col" }, title);
  const body = add(table, "tbody");
  for (const unit of model.action_units) {
    const row = add(body, "tr");
    add(row, "th", { scope: "row" }, `${unit.number} ${unit.name}`);
    for (const figure of [unit.auc.toFixed(2), unit.f1.toFixed(2), String(unit.positives)])
      add(row, "td", {}, unit.auc ? figure : "");
    add(add(row, "td"), "span", { class: "grade", "data-grade": gradeOf(unit) }, gradeOf(unit));
  }
  if (!model.blinks) return;
  const row = add(body, "tr");
  add(row, "th", { scope: "row" }, "45 Blink");
  add(add(row, "td", { colspan: 4 }), "span", { class: "grade" }, "not measured");
}
