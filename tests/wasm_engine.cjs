// Runs the engine's worker on one request from stdin: {worker, model, shortlist, vocabs, lines, html}.
// Files come as base64. The translations go to stdout as a JSON list.
const { once } = require("node:events");
const { readFileSync } = require("node:fs");
const { Worker } = require("node:worker_threads");

const request = JSON.parse(readFileSync(0, "utf8"));
const bytes = (base64) => new Uint8Array(Buffer.from(base64, "base64")).buffer;
const direction = { from: "a", to: "b" };
const files = { model: bytes(request.model), shortlist: bytes(request.shortlist), vocabs: request.vocabs.map(bytes) };
const texts = request.lines.map((text) => ({ text, html: request.html, qualityScores: false }));

(async () => {
  const worker = new Worker(request.worker, { stdout: true });
  let answer;
  for (const [name, ...args] of [
    ["initialize", {}],
    ["loadTranslationModel", direction, files],
    ["translate", { models: [direction], texts }],
  ]) {
    worker.postMessage({ id: name, name, args });
    [answer] = await once(worker, "message");
    if (answer.error) throw new Error(`${name}: ${answer.error.message}`);
  }
  console.log(JSON.stringify(answer.result.map(({ target }) => target.text)));
  await worker.terminate();
})();
