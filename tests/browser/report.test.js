import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { pathToFileURL } from "node:url";
import * as support from "./support.js";

const { checkFit, DRIFTING, film, mien, NARROW, openPage, press, rowsOf, sees, unitIs, valueOf } = support;

const BLANK_FROM_1_TO_2 = `${DRIFTING},drawbox=t=fill:c=gray:enable='gte(t,1)*lt(t,2)'`;
const playerTime = (page) => page.locator("video").evaluate((video) => video.currentTime);

async function clickTimeline(page, share) {
  const { width } = await page.getByRole("slider").boundingBox();
  await page.getByRole("slider").click({ position: { x: share * width, y: 100 } });
  await page.waitForFunction(() => !document.querySelector("video").seeking);
}

test("the recording plays beside a timeline that has the CSV's values", async (t) => {
  const name = film("a #1 50%? <b>.mp4", BLANK_FROM_1_TO_2, 4);
  fs.mkdirSync("out");
  const rows = rowsOf(mien("analyze", `./${name}`, "--report", "out/report.html"));
  assert.ok(fs.statSync("out/report.html").size < 100_000);
  // Moved together, they still find each other.
  fs.mkdirSync("moved");
  for (const path of [name, "out"]) fs.renameSync(path, `moved/${path}`);
  const requests = [];
  const prepare = (page) => page.on("request", (request) => requests.push(request.url()));
  const page = await openPage(t, pathToFileURL("moved/out/report.html").href, { prepare });
  await page.waitForFunction(() => document.querySelector("video").videoWidth === 320);
  assert.equal(await page.locator("#source").innerText(), `./${name}`);
  await sees(page, "#judged", `${((100 * rows.filter((row) => row.success === "1").length) / 40).toFixed(1)}%`);

  await clickTimeline(page, 1.5 / 4);
  await unitIs(page, 12, "none");
  assert.equal(await page.locator("#faces .box").count(), 0);

  await clickTimeline(page, 3.05 / 4);
  await unitIs(page, 12, "present");
  const time = await playerTime(page);
  assert.ok(Math.abs(time - 3.05) < 0.05, `${time}`);
  const row = rows[Math.floor(10 * time)];
  for (const unit of [4, 6, 12, 25])
    assert.ok(Math.abs((await valueOf(page, unit)) - row[`AU${String(unit).padStart(2, "0")}_p`]) < 0.0051);
  const box = await page.locator("#faces .box").evaluate((path) => path.getBBox().x + path.getBBox().width / 2);
  assert.ok(Math.abs(box - row.box_x - row.box_width / 2) < 0.5);
  await checkFit(page, "report-wide");

  const drawn = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  const probabilities = await drawn();
  await page.getByText("Intensity", { exact: true }).click();
  await sees(page, '[data-au="12"] .value', /^\d\.\d$/);
  assert.ok(Math.abs((await valueOf(page, 12)) - row.AU12_r) < 0.07);
  assert.notEqual(await drawn(), probabilities);

  await page.getByRole("slider").press("Home");
  await page.getByRole("slider").press("Shift+ArrowRight");
  assert.equal(await playerTime(page), 1);
  await press(page, "Zoom in");
  await clickTimeline(page, 0.95);
  assert.ok(Math.abs((await playerTime(page)) - 2.4) < 0.1);
  await page.getByRole("slider").press("Space");
  await page.waitForFunction(() => document.querySelector("video").ended);
  await sees(page, ".time", "0:04.00");
  await unitIs(page, 12, "present");

  const smile = rowsOf(mien("models")).find(({ au }) => au === "AU12");
  const cells = await page.locator('#trust tr:has-text("Lip corner puller") td').allInnerTexts();
  assert.ok(Math.abs(cells[0] - smile.auc) < 0.006 && Math.abs(cells[1] - smile.f1) < 0.006);
  assert.deepEqual(cells.slice(2), [smile.positives, "good"]);
  await sees(page, "#trust", smile.checksum);
  await page.setViewportSize(NARROW);
  await clickTimeline(page, 0.5);
  await checkFit(page, "report-narrow");
  assert.deepEqual(
    requests.filter((url) => !/^(file|data):/.test(url)),
    [],
  );
});

test("it has each input and face, and asks for a recording that has gone", async (t) => {
  film("two.png", support.TWO_PEOPLE);
  film("gone.mp4", DRIFTING, 2);
  const rows = rowsOf(mien("analyze", "two.png", "gone.mp4", "--report", "two.html"));
  fs.renameSync("gone.mp4", "here.mp4");
  const page = await openPage(t, pathToFileURL("two.html").href);
  await page.locator("#source").selectOption("two.png");
  await page.waitForFunction(() => document.querySelector("img").naturalWidth === 576);
  for (const row of rows.filter(({ source }) => source === "two.png")) {
    await page.locator("#person").selectOption(`face ${row.face_id}`);
    assert.ok(Math.abs((await valueOf(page, 12)) - row.AU12_p) < 0.0051);
  }
  assert.equal(await page.locator("#faces .box").count(), 2);

  await page.locator("#source").selectOption("gone.mp4");
  await sees(page, "#why", "“gone.mp4” is not where it was");
  await unitIs(page, 12, "present");
  await page.locator("#file").setInputFiles("here.mp4");
  await page.waitForFunction(() => document.querySelector("video").videoWidth === 320);
  assert.ok(await page.locator("video").isVisible());
});

test("hours of a face are merged into longer steps", async (t) => {
  film("long.mkv", `${DRIFTING},drawbox=t=fill:c=gray:enable='eq(n,5)'`, 20_000, 0.001);
  mien("analyze", "long.mkv", "--region", "her=0,0,320,240", "--report", "long.html");
  assert.ok(fs.statSync("long.html").size < 22_000_000);
  const page = await openPage(t, pathToFileURL("long.html").href);
  await sees(page, "#step", "67 ms");
  await sees(page, "#length", "5:33:20");
  for (const [frame, state] of [
    [4, "present"],
    [5, "none"],
    [19, "present"],
  ]) {
    await clickTimeline(page, (frame + 0.5) / 20);
    await unitIs(page, 12, state);
  }
});
