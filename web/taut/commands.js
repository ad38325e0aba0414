// The controls as the library's jobs, and those jobs as lines for a shell.

// A left side that --original takes: the function of one bare column.
const CAN_BE_UNDONE = /^(log|log1p|sqrt)\(\s*([\p{L}\d_.]+|`([^`\\]|\\.)*`)\s*\)\s*~/u;

// The [name, value] of each option that is set. A flag has no value.
function optionsIn(form) {
  return [...form.elements].filter(({ name }) => name).flatMap((control) => {
    const { name, type, value, checked } = control;
    if (control.closest("label[hidden]")) return [];
    if (type === "checkbox") return checked ? [value === "on" ? [name] : [name, value]] : [];
    return value.split("\n").filter((line) => line.trim()).map((line) => [name, line.trim()]);
  });
}

function modelOptions() {
  return optionsIn(byId("model")).map((option) =>
    (option[0] === "series" ? ["series", seriesColumns().join()] : option));
}

// A forecast, if there are dates to come. Otherwise a test on held-out rows, and then predictions
// if some rows are blank.
function chosenJobs() {
  const formula = byId("formula").value.trim();
  const reading = optionsIn(byId("reading"));
  const options = [...reading, ...modelOptions()];
  const has = (option) => options.some(([name]) => name === option);
  const { name: column, missing } = targetColumn();
  if (isForecast()) return [{ job: "forecast", formula, options }];

  if (!has("time") && columnsOf("date").length) options.push(["random"]);
  if (CAN_BE_UNDONE.test(formula)) options.push(["original"]);
  options.push(["refit"]);
  const keep = ["keep", "all"];
  if (!missing) return [{ job: "evaluate", formula, options: [...options, keep] }];
  // Only least squares has intervals, and not with a penalty or absorbed effects.
  const interval = has("loss") || has("penalty") || formula.includes("|") ? [] : [["interval"]];
  return [
    { job: "evaluate", formula, options },
    { job: "predict", column, options: [...reading, keep, ...interval] },
  ];
}

function inShell(word) {
  return /^[\p{L}\d_.,%/=+-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function optionInShell([name, value]) {
  if (value === undefined) return `--${name}`;
  return `--${name}${value.startsWith("-") ? "=" : " "}${inShell(value)}`;
}

function commandsFor(fileName, jobs) {
  const file = inShell(fileName.replace(/^-/, "./-"));
  return jobs.map(({ job, formula, options }, index) => [
    "taut",
    job,
    job === "predict" ? `model.json ${file}` : `${file} ${inShell(formula)}`,
    ...options.map(optionInShell),
    job !== "predict" && "--report report.html --save model.json",
    index === jobs.length - 1 && "-o predictions.csv",
  ].filter(Boolean).join(" ")).join("\n");
}
