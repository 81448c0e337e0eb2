import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { ASTRONAUT, openPage, ROOT, run, sees, serve, serveSite } from "./support.js";

test("the manual's ten lines show live AUs on another site, if that is allowed", async (t) => {
  const [, lines] = fs.readFileSync(`${ROOT}/docs/browser.md`, "utf8").match(/```html\n(.*?)\n```/s);
  assert.ok(lines.split("\n").length <= 10);
  const files = {};
  const [allowed, other] = [await serveSite(t, files), await serveSite(t, files)];
  const server = await serve(t, ["--allow-origin", allowed]);
  files["/"] = lines.replace("http://127.0.0.1:8080", server.url);
  await sees(await openPage(t, allowed), "output", /AU12 0\.\d\d|AU12 1\.00/);

  files["/"] = "";
  files["/mien.js"] = fs.readFileSync(`${ROOT}/server/web/client/mien.js`);
  const refusal = await (
    await openPage(t, other)
  ).evaluate(async (server) => {
    const { analyze } = await import("/mien.js");
    const camera = await navigator.mediaDevices.getUserMedia({ video: true });
    return new Promise((resolve) => analyze(camera, { server, onRetry: (error) => resolve(error.message) }));
  }, server.url);
  assert.ok(refusal.includes(`--allow-origin ${other}`), refusal);
});

test("it keeps to the limit on inputs in flight, and follows a change of size", async (t) => {
  const server = await serve(t, ["--max-in-flight", "2"]);
  const page = await openPage(t, `${server.url}/mien.d.ts`);
  const { most, sizes, episodes } = await page.evaluate(
    async (picture) => {
      // Answers are held up, as on a slow network, while the frames keep coming.
      let most = 0;
      globalThis.WebSocket = class extends WebSocket {
        #sent = 0;
        #consumed = 0;
        #inOrder = Promise.resolve();
        #later(work) {
          this.#inOrder = this.#inOrder.then(() => new Promise((resolve) => setTimeout(resolve, 150))).then(work);
        }
        send(message) {
          if (typeof message !== "string" && message.length) most = Math.max(most, ++this.#sent - this.#consumed);
          super.send(message);
        }
        set onmessage(handler) {
          super.onmessage = (event) =>
            this.#later(() => ((this.#consumed = +JSON.parse(event.data).consumed), handler?.(event)));
        }
        set onclose(handler) {
          super.onclose = (event) => this.#later(() => handler?.(event));
        }
      };
      const image = Object.assign(new Image(), { src: `data:image/png;base64,${picture}` });
      await image.decode();
      const canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 240 });
      setInterval(() => canvas.getContext("2d").drawImage(image, -70, -20), 30);
      const { analyze } = await import("/mien.js");
      const [sizes, episodes] = [[], []];
      const analysis = analyze(canvas.captureStream(), {
        options: { action_units: [12], max_faces: 1 },
        onEpisode: (episode) => episodes.push(episode),
        onResult({ width, height }) {
          if (sizes.push(`${width}x${height}`) === 6) Object.assign(canvas, { width: 301, height: 255 });
          if (sizes.filter((size) => size === "301x255").length === 3) analysis.stop();
        },
      });
      await analysis.finished;
      return { most, sizes, episodes };
    },
    fs.readFileSync(ASTRONAUT, "base64"),
  );
  assert.ok(most >= 1 && most <= 2, `${most}`);
  assert.deepEqual([...new Set(sizes)], ["320x240", "301x255"]);
  assert.deepEqual(
    episodes.map(({ face_id }) => face_id),
    [0, 1],
  );
  assert.ok(episodes[1].onset_us > episodes[0].peak_us);
});

test("npm installs it, and its types are those of the server's answers", async (t) => {
  const server = await serve(t);
  const body = fs.readFileSync(ASTRONAUT);
  const answer = await (await fetch(`${server.url}/v1/analyze-image?landmarks`, { method: "POST", body })).text();
  fs.writeFileSync("package.json", '{"type": "module"}');
  run("npm", "install", "--offline", "--no-audit", "--install-links", `${ROOT}/server/web/client`);
  const program = `import type { AnalyzeImageResponse } from "mien-client";
    export const response: AnalyzeImageResponse = ${answer.replace(/:"(\d{1,12})"/g, ":$1")};
    // @ts-expect-error
    response.result.faces[0].smile;`;
  fs.writeFileSync("app.ts", program);
  run(`${ROOT}/node_modules/.bin/tsc`, "--strict", "--noEmit", "--module", "nodenext", "app.ts");
  const exported = run(
    "node",
    "--input-type=module",
    "-e",
    'console.log(Object.keys(await import("mien-client")).join())',
  );
  assert.equal(exported, "MienError,analyze,analyzeImage,listModels\n");
});
