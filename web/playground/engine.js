// Taut's C code, compiled to WebAssembly. Every line and every error on the page comes from it.

// The fields of a Line in calls/lines.c.
const LINE_FIELDS = [
  "intercept", "slope", "trainMse", "trainMae", "testMse", "testMae",
  "above", "on", "below", "unique",
];

async function startEngine(library) {
  const host = await Host.start(library);
  const { exports } = host;
  const doubles = (address, count) => new Float64Array(exports.memory.buffer, address, count);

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
        if (message) return { problem: `No line: ${host.string(message)}.` };
        const values = doubles(output, LINE_FIELDS.length);
        lines[loss] = Object.fromEntries(LINE_FIELDS.map((field, i) => [field, values[i]]));
      }
      return Number.isNaN(lines.squared.slope) ? tooFew : lines;
    } finally {
      exports.free(input);
    }
  };
}
