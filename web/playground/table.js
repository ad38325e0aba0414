// A file's columns of numbers, as the library reads them. The Errors thrown are for the user.

function outputsOf({ failure, ...outputs }) {
  if (failure) throw new Error([failure.message, failure.hint].filter(Boolean).join("; "));
  return outputs;
}

// Returns the columns' names, why each of the others is left out, and a way to get their values.
async function openTable(library, file) {
  if (file.size > MOST_BYTES) throw new TooLarge();
  const table = { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  const options = [];
  const run = async (job, column) =>
    (await Host.start(library)).run(table, { job, column, options });

  let inspected = await run("inspect");
  if (inspected.failure?.hint.includes("--no-header")) {
    options.push(["no-header"]);
    inspected = await run("inspect");
  }
  const { rows, columns } = JSON.parse(await outputsOf(inspected).json.text());

  const faultOf = ({ name, type, problem, missing }) => problem ??
    (!name ? "one has no name" : missing === rows.read ? `${name} is empty`
      : type !== "number" && `${name} holds ${type === "date" ? "dates" : type}`);
  const names = columns.filter((column) => !faultOf(column)).map(({ name }) => name);
  const faults = columns.map(faultOf).filter(Boolean);
  if (names.length < 2) {
    throw new Error(["It needs two columns of numbers", ...faults.slice(0, 3)].join("; "));
  }

  const read = async (name) =>
    new Float64Array(await outputsOf(await run("numbers", name)).values.arrayBuffer());
  return { name: file.name, names, faults, read };
}
