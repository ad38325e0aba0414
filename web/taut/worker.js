// Runs the library's jobs away from the page, which stays alive meanwhile.

let library;
let table; // the latest, as {id, name, bytes}

async function runJobs({ wasm, source, jobs }) {
  library ??= await compileLibrary(wasm);
  if (table?.id !== source.id) {
    if (source.blob.size > MOST_BYTES) throw new TooLarge();
    table = null;
    table = { ...source, bytes: new Uint8Array(await source.blob.arrayBuffer()) };
  }
  const host = await Host.start(library);
  let next = 0;
  host.onProgress = (pass, share) => {
    if (performance.now() < next) return;
    next = performance.now() + 50;
    postMessage({ progress: { pass, share } });
  };
  const results = [];
  for (const job of jobs) {
    const result = await host.run(table, job);
    if (result.failure) return result;
    results.push(result);
  }
  return { results };
}

function explain(error) {
  if (error.name === "NotReadableError" || error.name === "NotFoundError") {
    return { message: "the file cannot be read, or has changed", hint: "choose it again" };
  }
  if (error instanceof WebAssembly.CompileError || !self.DecompressionStream) {
    return { message: "this browser is too old for Taut", hint: "update it, or try another" };
  }
  return { message: error.message, hint: "use the taut command, which reads files of any size" };
}

onmessage = async ({ data }) => {
  postMessage(await runJobs(data).catch((error) => ({ failure: explain(error) })));
};
