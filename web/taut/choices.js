// The controls that say what to predict and from what, and the formula that they make.

const MANY_COLUMNS = 12;
const DAY_IN_MS = 86400e3;

// The table, as `taut inspect --json` describes it.
let described = { rows: { read: 0 }, columns: [] };
let formulaEdited = false;

const columnsOf = (...types) => described.columns.filter(({ name, type, missing }) =>
  name && types.includes(type) && (missing < described.rows.read));
const targetColumn = () => described.columns.find(({ name }) => name === byId("target").value);
const ticks = () => [...byId("features").querySelectorAll("input")];

function inFormula(name) {
  return /^[\p{L}_][\p{L}\d_.]*$/u.test(name) ? name : `\`${name.replace(/[\\`]/g, "\\$&")}\``;
}

// What a column can add to a formula. `plain` marks what `.` in a formula stands for.
function featuresOf(column) {
  const { name, type } = column;
  const term = inFormula(name);
  if (type === "date") {
    const days = (new Date(column.max) - new Date(column.min)) / DAY_IN_MS;
    const daily = days >= 27 && days < 1.5 * described.rows.read;
    const of = columnsOf("date").length > 1 ? ` (${name})` : "";
    return [
      { words: `Day of the week${of}`, term: `weekday(${term})`, checked: daily },
      { words: `Month of the year${of}`, term: `month(${term})` },
      { words: `Trend over time${of}`, term },
    ];
  }
  if (column.identifies_rows || column.level_count === null) return [];
  return [{ words: name, term, checked: true, plain: true }];
}

function featureTick(column, { words, term, checked = false, plain = false }) {
  const input = element("input", { type: "checkbox", value: term, checked });
  Object.assign(input, { column: column.name, plain });
  return element("label", { className: "tick" }, input, words);
}

function fillMenu(menu, columns, { none, words = (name) => name }) {
  const options = columns.map(({ name }) => new Option(words(name), name));
  menu.replaceChildren(...options, ...(none ? [new Option(none, "")] : []));
}

// Sets the controls up for a table. They stay as they are if its columns are those of the last.
function offerChoices(description) {
  const shape = () => JSON.stringify(columnsOf("number", "text", "date")
    .map((column) => [column.name, column.type, featuresOf(column)]));
  const before = shape();
  described = description;
  if (shape() === before) return;

  byId("model").reset();
  const numbers = columnsOf("number");
  const gappy = numbers.filter(({ missing }) => missing > 0);
  fillMenu(byId("target"), numbers, {});
  byId("target").value = (gappy.length === 1 ? gappy : numbers).at(-1)?.name;
  byId("features").replaceChildren(...[...columnsOf("number", "text"), ...columnsOf("date")]
    .flatMap((column) => featuresOf(column).map((feature) => featureTick(column, feature))));
  byId("tick-many").hidden = ticks().length <= MANY_COLUMNS;

  fillMenu(controlOf("time"), columnsOf("date"),
    { none: "Rows chosen at random", words: (name) => `The latest rows, by ${name}` });
  for (const menu of [controlOf("series"), byId("second-series")]) {
    fillMenu(menu, columnsOf("text", "number"), { none: "None" });
    menu.value = "";
  }
  writeFormula();
}

function seriesColumns() {
  const names = [controlOf("series").value, byId("second-series").value];
  return controlOf("time").value && names[0] ? names.filter(Boolean) : [];
}

// A shop's number names it, and measures nothing.
function termOf({ column, value }) {
  const numbered = seriesColumns().includes(column) &&
    columnsOf("number").some(({ name }) => name === column);
  return numbered ? `factor(${value})` : value;
}

function writeFormula() {
  formulaEdited = false;
  const target = byId("target").value;
  const others = ticks().filter(({ column }) => column !== target);
  const chosen = others.filter(({ checked }) => checked);
  const takesAll = chosen.length > MANY_COLUMNS &&
    others.every(({ plain, checked }) => checked || !plain);
  const terms = chosen.filter(({ plain }) => !(takesAll && plain)).map(termOf);
  const left = byId("logarithm").checked ? `log(${inFormula(target)})` : inFormula(target);
  byId("formula").value = `${left} ~ ${[...(takesAll ? ["."] : []), ...terms].join(" + ") || 1}`;
}

// After an edit, the menu and the ticks follow the formula as far as they can.
function followFormula() {
  formulaEdited = true;
  const [left, right = ""] = byId("formula").value.split("~");
  const named = columnsOf("number").map(({ name }) => name)
    .filter((name) => left.toLowerCase().includes(name.toLowerCase()))
    .sort((a, b) => b.length - a.length);
  if (named.length) byId("target").value = named[0];
  byId("logarithm").checked = /^\s*log\(/.test(left);
  const terms = ` + ${right.trim().replace(/\s*\+\s*/g, " + ")} + `;
  const has = (term) => terms.includes(` + ${term} + `);
  for (const tick of ticks()) {
    if (tick.column === byId("target").value) continue;
    tick.checked = has(termOf(tick)) || (tick.plain && has("."));
  }
}

function isForecast() {
  const blanksToCome = targetColumn().missing > 0 && byId("blank-rows").value === "forecast";
  return Boolean(controlOf("time").value && (blanksToCome || controlOf("horizon").value.trim()));
}

// Shows the controls that apply, given the others.
function arrangeChoices() {
  const { name, missing } = targetColumn();
  for (const tick of ticks()) tick.parentElement.hidden = tick.column === name;
  for (const field of document.querySelectorAll(".dated")) field.hidden = !controlOf("time").value;
  byId("second-series").parentElement.hidden ||= !controlOf("series").value;
  byId("blank-rows-field").hidden ||= !missing;
  byId("test-field").hidden = isForecast();
  byId("blanks").textContent = missing
    ? `${counted(missing, "row")} ${missing === 1 ? "leaves" : "leave"} it blank, to be predicted.`
    : "To have rows predicted, add them to the table and leave this column blank.";
}
