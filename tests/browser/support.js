import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { after, before } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ASTRONAUT = "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png";
export const HOPPER = "/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg";
export const [WIDE, NARROW] = [
  { width: 1280, height: 760 },
  { width: 360, height: 740 },
];
/** The astronaut's smiling head. */
export const HEAD = "crop=124:150:163:42,pad=320:240:93:27:gray";
export const DRIFTING = `${HEAD},rotate=0.12*sin(2*t):c=gray`;
export const TWO_PEOPLE = `${HEAD},pad=576:240[a];[1]scale=256:300[b];[a][b]overlay=320:0`;

const BIN = path.join(process.env.MIEN_TEST_BUILD ?? path.join(ROOT, "build"), "bin");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mien-"));
process.chdir(scratch);

export const run = (program, ...words) => execFileSync(program, words, { encoding: "utf8", stdio: "pipe" });
export const mien = (...words) => run(path.join(BIN, "mien"), ...words);

/** A picture, or with `seconds` a video, of the astronaut through FFmpeg's filters. */
export function film(name, filters, seconds, rate = 10) {
  const still = seconds === undefined;
  const input = still ? ["-i", ASTRONAUT] : ["-loop", "1", "-r", `${rate}`, "-t", `${seconds}`, "-i", ASTRONAUT];
  const rest = ["-i", HOPPER, "-filter_complex", `[0]${filters}`, ...(still ? [] : ["-pix_fmt", "yuv420p"])];
  run("ffmpeg", "-v", "error", "-y", ...input, ...rest, `file:${name}`);
  return name;
}

/** Chromium reads the file each time that the camera is started. */
export const pointCameraAt = (filters) => fs.renameSync(film("next.y4m", filters, 2), "camera.y4m");

let browser;
before(async () => {
  pointCameraAt(DRIFTING);
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? run("sh", "-c", "command -v chromium").trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--deny-permission-prompts",
      "--use-fake-device-for-media-stream",
      `--use-file-for-fake-video-capture=${scratch}/camera.y4m`,
    ],
  });
});
after(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true });
});

/** The test fails if the page throws, or its policy has to block something. */
export async function openPage(test, url, { prepare, ...options } = {}) {
  const context = await browser.newContext({ viewport: WIDE, permissions: ["camera"], ...options });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  test.after(async () => {
    if (test.passed === false)
      test.diagnostic(`The page said: ${await page.locator("body").innerText()}`.replace(/\s+/g, " "));
    await context.close();
    assert.deepEqual(faults, []);
  });
  await prepare?.(page);
  await page.goto(url);
  return page;
}

export async function serve(test, flags = [], port = 0) {
  const words = ["--listen", "127.0.0.1:0", "--http-listen", `127.0.0.1:${port}`, ...flags];
  const process = spawn(path.join(BIN, "mien-server"), words, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(process, "exit");
  const server = { log: "", signal: (name) => process.kill(name), stop: (name) => (process.kill(name), exited) };
  test.after(() => server.stop("SIGKILL"));
  await new Promise((resolve, reject) => {
    process.stderr.on("data", (text) => (server.log += text).includes("listening on") && resolve());
    exited.then(() => reject(new Error(server.log)));
  });
  [, server.url, server.port] = server.log.match(/(https?:\/\/[\d.]+:(\d+))/);
  return server;
}

/** Another site, whose pages are whatever `files` holds when they are asked for. */
export async function serveSite(test, files) {
  const site = http.createServer((request, response) => {
    response.setHeader("content-type", request.url.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(files[request.url] ?? "");
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  test.after(() => site.close().closeAllConnections());
  return `http://127.0.0.1:${site.address().port}`;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const unitIs = (page, number, state) => page.locator(`[data-au="${number}"][data-state="${state}"]`).waitFor();
export const valueOf = async (page, number) => Number(await page.locator(`[data-au="${number}"] .value`).innerText());

/** Rows by column name. No cell may hold a comma. */
export function rowsOf(csv) {
  const [names, ...rows] = csv
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  for (const row of rows) assert.equal(row.length, names.length);
  return rows.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
}

/** Also keeps a picture of the page, if MIEN_SCREENSHOTS names a folder. */
export async function checkFit(page, name) {
  const { MIEN_SCREENSHOTS: folder } = process.env;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`), fullPage: true });
  const spilling = await page.evaluate(() =>
    [...document.querySelectorAll("html, button, dd, .name, .card")]
      .filter((element) => element.scrollWidth > element.clientWidth + 1)
      .map((element) => element.outerHTML.slice(0, 80)),
  );
  assert.deepEqual(spilling, []);
}
