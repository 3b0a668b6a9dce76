// Bergamot, the engine in Firefox, from stdin to stdout. firefox_peers.py starts it.
//
//     node peer.cjs WORKERS BATCH_WORDS BEAM MODEL SHORTLIST VOCABULARY [TARGET_VOCABULARY]
//
// With WORKERS 0, each line is answered before the next is read.
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");

const HOME = path.join(__dirname, "node_modules/@browsermt/bergamot-translator/worker");
const [workers, batchWords, beam, ...paths] = isMainThread ? process.argv.slice(2) : workerData.argv;

// Outside Firefox, the engine's matrix products are the WebAssembly ones that it carries itself.
function loadEngine() {
  return new Promise((resolve) => {
    const engine = { onRuntimeInitialized: () => resolve(engine), print: console.error };
    engine.instantiateWasm = (imports, accept) => {
      const fallback = (name) => `${name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())}Fallback`;
      const wasm_gemm = new Proxy({}, { get: (_, name) => (...given) => engine.asm[fallback(name)](...given) });
      const code = fs.readFileSync(path.join(HOME, "bergamot-translator-worker.wasm"));
      WebAssembly.instantiate(code, { ...imports, wasm_gemm }).then(({ instance }) => accept(instance));
      return {};
    };
    const glue = fs.readFileSync(path.join(HOME, "bergamot-translator-worker.js"), "utf8");
    new Function("Module", "require", "__dirname", glue)(engine, require, HOME);
  });
}

async function loadTranslator() {
  const engine = await loadEngine();
  const [weights, shortlist, ...pieces] = paths.map((file) => {
    const bytes = fs.readFileSync(file);
    const memory = new engine.AlignedMemory(bytes.length, 256);
    memory.getByteArrayView().set(bytes);
    return memory;
  });
  const vocabularies = new engine.AlignedMemoryList();
  pieces.forEach((each) => vocabularies.push_back(each));
  const options = {
    "beam-size": beam, "mini-batch-words": batchWords, "max-length-break": 128, "max-length-factor": 2.5,
    "gemm-precision": "int8shiftAlphaAll", "skip-cost": beam == 1, "ssplit-mode": "sentence",
    normalize: 1, workspace: 128, quiet: true, "quiet-translation": true,
  };
  const yaml = Object.entries(options).map(([key, value]) => `${key}: ${value}\n`).join("");
  const model = new engine.TranslationModel(yaml, weights, shortlist, vocabularies, null);
  const service = new engine.BlockingService({ cacheSize: 0 });
  return (lines) => {
    const texts = new engine.VectorString(), wishes = new engine.VectorResponseOptions();
    for (const line of lines) {
      texts.push_back(line);
      wishes.push_back({ alignment: false, html: false, qualityScores: false });
    }
    const responses = service.translate(model, texts, wishes);
    return lines.map((_, index) => responses.get(index).getTranslatedText());
  };
}

async function main() {
  if (!isMainThread) return parentPort.postMessage((await loadTranslator())(workerData.lines));
  if (workers == 0) {
    const translate = await loadTranslator();
    for await (const line of readline.createInterface(process.stdin)) console.log(translate([line])[0]);
    return;
  }
  const lines = fs.readFileSync(0, "utf8").split("\n").slice(0, -1);
  const shares = await Promise.all(Array.from({ length: workers }, (_, own) => new Promise((resolve, reject) => {
    const share = { argv: process.argv.slice(2), lines: lines.filter((_, index) => index % workers == own) };
    new Worker(__filename, { workerData: share }).on("message", resolve).on("error", reject);
  })));
  console.log(lines.map((_, index) => shares[index % workers][Math.floor(index / workers)]).join("\n"));
}

main();
