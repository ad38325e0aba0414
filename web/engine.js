// Taut's C code, compiled to WebAssembly. Every line and every error on the page comes from it.

// The fields of a Line in lines.c.
const LINE_FIELDS = [
  "intercept", "slope", "trainMse", "trainMae", "testMse", "testMae",
  "above", "on", "below", "unique",
];

async function startEngine(base64) {
  const module = await WebAssembly.compile(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  let memory;

  // The C library reads the environment, which is empty. It makes no other system call.
  const system = {};
  for (const { name } of WebAssembly.Module.imports(module)) {
    system[name] = () => {
      throw new Error(`the playground has no ${name}`);
    };
  }
  system.environ_get = () => 0;
  system.environ_sizes_get = (...answers) => {
    for (const address of answers) new DataView(memory.buffer).setUint32(address, 0);
    return 0;
  };

  const { exports } = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: system });
  memory = exports.memory;
  exports._initialize();

  // Memory moves when it grows, so no view of it is kept across a call.
  const doubles = (address, count) => new Float64Array(memory.buffer, address, count);

  function text(address) {
    const bytes = new Uint8Array(memory.buffer, address);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  // Returns {squared, absolute}, a line for each loss, or else {problem}.
  return function fitLines(points) {
    const training = points.filter((point) => !point.heldOut);
    const ordered = [...training, ...points.filter((point) => point.heldOut)];
    const tooFew = { problem: "A line needs two training points that differ in x." };
    if (training.length < 2) return tooFew;

    const numbers = ordered.flatMap((point) => [point.x, point.y]);
    const input = exports.malloc(8 * (numbers.length + LINE_FIELDS.length));
    const output = input + 8 * numbers.length;
    doubles(input, numbers.length).set(numbers);
    try {
      const lines = {};
      for (const loss of ["squared", "absolute"]) {
        const message =
          exports.fit_line(input, training.length, ordered.length, loss === "absolute", output);
        if (message) return { problem: `No line: ${text(message)}.` };
        const values = doubles(output, LINE_FIELDS.length);
        lines[loss] = Object.fromEntries(LINE_FIELDS.map((field, i) => [field, values[i]]));
      }
      return Number.isNaN(lines.squared.slope) ? tooFew : lines;
    } finally {
      exports.free(input);
    }
  };
}
