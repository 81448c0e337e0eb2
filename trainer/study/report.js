const distinct = (key) => [...new Set(data.results.map((pooled) => pooled[key]))];
const [units, featureSets, reductions] = ["au", "features", "reduction"].map(distinct);
const where = (wanted) =>
  data.results.filter((pooled) => Object.keys(wanted).every((key) => pooled[key] === wanted[key]));
const fixed = (value, digits = 3) => (Number.isFinite(value) ? value.toFixed(digits) : "–");
const interval = ([value, low, high]) =>
  Number.isFinite(value) ? `${fixed(value)} [${fixed(low)}, ${fixed(high)}]`
    : "Not tested: the test subjects need frames with and without it.";
const mean = (values) => {
  const known = values.filter(Number.isFinite);
  return known.reduce((sum, value) => sum + value, 0) / known.length;
};
const note = (text) => (add(document.body, "p", text).className = "note");
const addRow = (table, tag, cells) => {
  const row = add(table, "tr");
  return cells.map((text) => add(row, tag, text));
};
const addTable = (title, columns) => {
  add(document.body, "h2", title);
  const table = add(document.body, "table");
  addRow(table, "th", columns);
  return table;
};
const upper = (text) => text.toUpperCase();

function showSummary() {
  add(document.body, "p",
    `${data.manifest}: ${data.rows} rows of ${data.subjects} subjects, ${data.skipped} left out. ` +
    `${data.splits} split(s) by subject; the first trains on ${data.training} samples, copies ` +
    `included, and tests on ${data.tested}. Settings and winners were chosen by ${data.innerFolds}-fold ` +
    `cross-validation inside the training subjects. Peak memory was ${data.peakMebibytes} MiB.`);
  if (data.warning) add(add(document.body, "p"), "strong", data.warning);
  const sampled = [...new Set(where({ sampled: true }).map((s) => upper(`${s.features} ${s.reduction}`)))];
  note(sampled.length
    ? `Fitted on a seeded sample of the training rows, for some or all AUs: ${sampled.join(", ")}.`
    : "Nothing was sampled: every method saw all of its training rows.");
}

function showFindings() {
  const table = addTable("The paper's findings on this data", ["Finding", "Verdict", "Paired differences"]);
  table.className = "prose";
  data.findings.forEach(({ claim, verdict, contrasts }, i) => {
    const [, , cell] = addRow(table, "td", [`${i + 1}. ${claim}`, verdict, ""]);
    for (const { text, least, margin, difference } of contrasts) {
      const rule = (least ? `. The paper says at least ${least}` : "") +
        (margin ? `. Less than ${fixed(margin, 2)} s either way is too little to tell` : "");
      add(cell, "div",
        Number.isFinite(difference[0]) ? `${text}: ${interval(difference)}${rule}.` : `Not tested: ${text}.`);
    }
  });
  note("Brackets are 90% bootstrap intervals over subjects, or for times over AUs. A finding holds if all " +
    "of its intervals are above zero or the stated figure, and does not if one is below. The paper is Hui and Chu, arXiv 1603.08039.");
}

function showScores(metric, features) {
  const table = addTable(`${upper(metric)} with ${upper(features)} features`,
    ["AU", "Test positives", ...reductions.map(upper)]);
  for (const au of units) {
    const row = where({ au, features });
    const cells = addRow(table, "td", [`${au} ${row[0].name}`, row[0].positives,
      ...row.map((pooled) => fixed(pooled[metric][0]))]);
    row.forEach((pooled, i) => Object.assign(cells[i + 2], {
      title: pooled.failure || interval(pooled[metric]),
      className: pooled.winner ? "best" : "",
    }));
  }
  addRow(table, "th", ["Mean", "",
    ...reductions.map((reduction) => fixed(mean(where({ features, reduction }).map((s) => s[metric][0]))))]);
}

function showCosts() {
  const table = addTable("Costs, averaged over the AUs",
    ["Method", "Dimensions", "Seconds to fit", "Served size, kB", "Serving, µs a face"]);
  for (const features of featureSets) {
    for (const reduction of reductions) {
      const average = (key) => mean(where({ features, reduction, failure: "" }).map((s) => s[key]));
      addRow(table, "td", [upper(`${features} ${reduction}`), fixed(average("dims"), 0),
        fixed(average("seconds"), 2), fixed(average("bytes") / 1000, 0), fixed(average("microseconds"), 0)]);
    }
  }
  note("Fitting time is the reduction's, with the PCA before it. Linear reductions are served folded.");
}

function showCharts() {
  add(document.body, "h2", "ROC curves and embeddings");
  const choosers = [units, featureSets].map((values) => {
    const select = add(document.body, "select");
    for (const value of values) add(select, "option", value);
    return select;
  });
  const holder = add(document.body, "div");
  const colours = ["#555", "#0072b2", "#56b4e9", "#cc79a7", "#009e73", "#d55e00", "#e69f00", "#7b3294"];
  const points = (rows) => rows.map(([x, y]) => ({ x, y }));
  const titled = (text) => ({ display: true, text });
  let charts = [];
  const addChart = (parent, className, datasets, options) => {
    const box = Object.assign(add(parent, "div"), { className });
    charts.push(new Chart(add(box, "canvas"), { type: "scatter", data: { datasets }, options }));
  };
  const draw = () => {
    charts.forEach((chart) => chart.destroy());
    charts = [];
    holder.replaceChildren();
    const shown = where({ au: choosers[0].value, features: choosers[1].value, failure: "" });
    addChart(holder, "chart large", shown.map((pooled, i) => ({
      label: `${upper(pooled.reduction)} ${fixed(pooled.auc[0])}`, data: points(pooled.roc),
      showLine: true, pointRadius: 0, borderWidth: 1.5,
      borderColor: colours[i % colours.length], backgroundColor: colours[i % colours.length],
    })), { scales: { x: { title: titled("False positive rate") }, y: { title: titled("True positive rate") } } });
    const grid = Object.assign(add(holder, "div"), { className: "charts" });
    for (const { reduction, view } of shown.filter((pooled) => pooled.view.length)) {
      addChart(grid, "chart", ["absent", "present"].map((label, present) => ({
        label, data: points(view.filter((point) => point[2] === present)), pointRadius: 2,
        backgroundColor: present ? "#d55e00" : "#0072b288", borderWidth: 0,
      })), { plugins: { title: titled(upper(reduction)) } });
    }
  };
  for (const select of choosers) select.onchange = draw;
  draw();
  note("Test faces in the first two dimensions of each embedding. LDA and KDA have only one, so " +
    "their heights are random.");
}

showSummary();
showFindings();
for (const metric of ["auc", "f1"]) featureSets.forEach((features) => showScores(metric, features));
note("Each AU's winner is marked; it was chosen without the test subjects, so it may not be the " +
  "highest here. Point at a figure for its interval, or at a dash for the reason.");
showCosts();
showCharts();
