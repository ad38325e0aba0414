// The three steps: take a table, choose, and run.

let source = null; // the table, as {id, name, blob}

// An answer never stands beside choices that it was not made from.
function withdrawAnswer() {
  cancel();
  byId("result-step").hidden = true;
  byId("model-problems").replaceChildren();
}

// ---- Reading -----------------------------------------------------------------------------------

function tableProblems({ columns, notes = [] }) {
  const card = (problem, text) => problemCard(problem, waysOut(text, readTable));
  const problems = columns.filter(({ problem }) => problem)
    .map(({ problem, hint = "" }) => card({ message: problem, hint }, hint));
  const remarks = notes.map((note) => card(note, note.message));
  if (!columnsOf("number").length) {
    const message = "no column holds numbers, so there is nothing to predict";
    problems.push(problemCard({ message }, waysOut("--delimiter --skip", readTable), "failure"));
  }
  const MOST_SHOWN = 6;
  const all = [...problems, ...remarks];
  const more = `${counted(all.length - MOST_SHOWN, "more note")}`;
  return all.length <= MOST_SHOWN ? all : [...all.slice(0, MOST_SHOWN),
    element("details", {}, element("summary", {}, more), ...all.slice(MOST_SHOWN))];
}

function readingProblem({ failure }) {
  return failure
    ? problemCard(failure, waysOut(failure.hint, readTable), "failure")
    : problemCard({ message: "reading was cancelled" }, [button("Read it again", readTable)]);
}

// Returns whether there is something to predict.
async function readTable() {
  withdrawAnswer();
  byId("model-step").inert = true;
  const options = optionsIn(byId("reading"));
  const outcome = await request("Reading", source, [{ job: "inspect", options }]);
  if (isBusy()) return false; // with a later reading
  const problems = byId("table-problems");
  const hadFocus = problems.contains(document.activeElement);
  const [outputs] = outcome.results ?? [];
  if (outputs) {
    const description = await jsonOf(outputs);
    showTable(source.name, description, await outputs.tables.text());
    offerChoices(description);
    problems.replaceChildren(...tableProblems(description));
  } else {
    hideTable();
    problems.replaceChildren(readingProblem(outcome));
  }
  const usable = Boolean(outputs && columnsOf("number").length);
  Object.assign(byId("model-step"), { hidden: !usable, inert: false });
  if (usable) showChoices();
  if (hadFocus) (problems.querySelector("button") ?? byId("columns")).focus();
  return usable;
}

// A file that comes again, perhaps corrected, is read as it was before.
function takeTable(name, blob) {
  if (name !== source?.name || !(blob instanceof File)) byId("reading").reset();
  source = { id: (source?.id ?? 0) + 1, name, blob };
  byId("blank-rows").value = "forecast";
  byId("table-step").classList.add("loaded");
  byId("reading-details").hidden = false;
  byId("model-step").hidden = true;
  byId("table-problems").replaceChildren();
  hideTable();
  readTable();
}

const takeFile = (file) => file && takeTable(file.name, file);

byId("limit").textContent = MOST_BYTES / 1e6;
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  takeFile(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
byId("example").addEventListener("click", () =>
  takeTable("ice-cream.csv", new Blob([byId("example-table").textContent])));

// A spreadsheet puts a picture of the cells on the clipboard too, so text comes first.
document.addEventListener("paste", (event) => {
  if (event.target.matches?.("[type=text], [type=number], form textarea")) return;
  event.preventDefault();
  const text = event.clipboardData.getData("text/plain");
  const [file] = event.clipboardData.files;
  if (file && !text.trim().includes("\n")) takeFile(file);
  else if (text) takeTable("pasted.tsv", new Blob([text]));
});
byId("paste").addEventListener("input", ({ target }) => {
  if (target.value.trim().includes("\n")) takeTable("pasted.tsv", new Blob([target.value]));
  target.value = "";
});

// A drop anywhere is taken. Otherwise the browser would leave the page to show the file.
function acceptDrops(within) {
  for (const kind of ["dragover", "dragleave", "drop"]) {
    within.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") takeFile(event.dataTransfer.files[0]);
    });
  }
}
acceptDrops(document);
byId("report").addEventListener("load", ({ target }) => acceptDrops(target.contentDocument));

byId("reading").addEventListener("change", readTable);
byId("reading").addEventListener("submit", (event) => event.preventDefault());

// ---- Choosing ----------------------------------------------------------------------------------

function showChoices() {
  arrangeChoices();
  const jobs = chosenJobs();
  // Left to itself, a line would break between an option's dashes and its name.
  const parts = commandsFor(source.name, jobs).split(/((?<= )-\S+)/);
  const unbroken = parts.map((part, i) => (i % 2 ? element("b", {}, part) : part));
  byId("command").replaceChildren(...unbroken);
  byId("run").textContent = jobs[0].job === "forecast" ? "Forecast" : "Predict";
}

function choicesChanged(control) {
  if (control.matches("#formula")) followFormula();
  else if (!formulaEdited || control.matches("#target, #logarithm, #features *")) writeFormula();
  withdrawAnswer();
  showChoices();
}

byId("model").addEventListener("input", ({ target }) => choicesChanged(target));
for (const [id, checked] of [["tick-all", true], ["tick-none", false]]) {
  byId(id).addEventListener("click", () => {
    for (const tick of ticks()) tick.checked = checked;
    choicesChanged(ticks()[0]);
  });
}

// ---- Running -----------------------------------------------------------------------------------

async function retryWith(control) {
  if (control.form === byId("model")) choicesChanged(control);
  else if (!await readTable()) return;
  run();
}

function predictRowByRow() {
  byId("blank-rows").value = "predict";
  controlOf("horizon").value = "";
  run();
}

const rowByRowButton = () => button("Predict each blank row by itself", predictRowByRow);

function showFailure(failure, forecastsBlanks) {
  const ways = waysOut(failure.hint, retryWith);
  if (forecastsBlanks) ways.push(rowByRowButton());
  const card = problemCard(failure, ways, "failure");
  byId("model-problems").replaceChildren(card);
  (ways[0] ?? byId("formula")).focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

// A forecast is only of the rows after each series' last target, which it does not count as read.
async function blanksLeftOut(outputs) {
  const { name, missing } = targetColumn();
  const count = missing - (described.rows.read - (await jsonOf(outputs)).rows.read);
  const message = `${counted(count, "blank row")} got no prediction: a forecast is only of the ` +
    `dates after the last known ${name}`;
  return count > 0 ? [problemCard({ message }, [rowByRowButton()])] : [];
}

async function run() {
  withdrawAnswer();
  showChoices();
  const jobs = chosenJobs();
  const { results, failure } = await request("Working", source, jobs);
  const forecasts = jobs[0].job === "forecast";
  if (results) {
    byId("left-out").replaceChildren(...(forecasts ? await blanksLeftOut(results[0]) : []));
    await showResults(jobs, results, retryWith);
  }
  if (!failure) return;
  const forecastsBlanks = forecasts && !controlOf("horizon").value.trim();
  // The library asks for a future if all the blanks lie in the past.
  if (forecastsBlanks && failure.hint.includes("--future")) predictRowByRow();
  else showFailure(failure, forecastsBlanks && failure.hint.includes("--series"));
}

byId("model").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
