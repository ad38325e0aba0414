// Errors and notes, with buttons for the ways out. The library's hints name the command's options,
// and the page's controls have the same names.

// In quotes, or up to a space. A stop after it ends the sentence, unless the sentence goes on.
const MISSING_CODE = /'(.+?)'(?=[\s.,;]|$)|(\S+(?= treats| would)|\S+?(?=[.,;]?(?:\s|$)))/;

// For each option: what a value of it looks like in a hint, the words on a button that sets that
// value, and the words on one that only leads to the control.
const WAYS_OUT = {
  "decimal": {
    value: /([.,])/,
    set: (mark) => `The decimal mark is a ${mark === "," ? "comma" : "point"}`,
    lead: "Set the decimal mark",
  },
  "date-format": { value: /'(%.+?)'/, set: dateOrderWords, lead: "Set the date format" },
  "na": { value: MISSING_CODE, set: (code) => `Treat “${code}” as missing` },
  "encoding": {
    value: /(windows-1252|UTF-16LE)/,
    set: (name) => `Read it as ${name === "UTF-16LE" ? "UTF-16" : "Western text from Windows"}`,
    lead: "Choose an encoding",
    leadsToo: true,
  },
  "delimiter": { lead: "Set what is between cells" },
  "skip": {
    value: /(\d+)/,
    set: (lines) => `Skip ${counted(Number(lines), "line")}`,
    lead: "Set the lines to skip",
  },
  "no-header": { set: () => "There is no row of names" },
  "sheet": { lead: "Choose a sheet" },
  "series": {
    value: /'(.+)'/,
    set: (name) => `Each ${name} is a series of its own`,
    lead: "Choose the series",
  },
  "test": {
    value: /(\d+[dwm%])/,
    set: (size) => `Test on ${size}`,
    lead: "Set how much to test on",
  },
  "where": { lead: "Leave some rows out" },
  "horizon": { lead: "Set how far to forecast" },
  "impute": { set: () => "Fill the gaps" },
  "penalty": {
    value: /(lasso|ridge|elastic)/,
    set: (kind) => `Use a penalty: ${kind}`,
    lead: "Choose what to do with many columns",
  },
};

function dateOrderWords(format) {
  const order = format.match(/%[dmbyY]/g)?.join("").toLowerCase();
  const words = {
    "%d%m%y": "The day comes first",
    "%m%d%y": "The month comes first",
    "%y%m%d": "The year comes first",
    "%b%y": "These are months and years",
    "%b%d": "These are months and days",
  };
  return words[order] ?? `Read dates as ${format}`;
}

const controlOf = (option) => document.querySelector(`form [name="${option}"]`);

function setControl(control, value) {
  if (control.type === "checkbox") control.checked = true;
  else if (control.type === "textarea") control.value = `${control.value}\n${value}`.trim();
  else control.value = value;
  if (control.selectedIndex === -1) control.add(new Option(value, value, false, true));
}

function leadTo(control) {
  control.closest("details").open = true;
  control.focus();
}

const button = (words, onclick) => element("button", { type: "button", onclick }, words);

// `retry` is called with the control, once a button has set it.
function waysOut(hint, retry, { leads = true } = {}) {
  const actions = new Map(); // by their words
  for (const [option, way] of Object.entries(WAYS_OUT)) {
    const control = controlOf(option);
    const anyValue = way.value ? `(?:[ =](?:${way.value.source}))?` : "";
    const pattern = new RegExp(`--${option}(?![\\w-])${anyValue}`, "g");
    for (const [, ...groups] of control.closest("[hidden]") ? [] : hint.matchAll(pattern)) {
      const value = groups.find(Boolean);
      const sets = way.set && (value || !way.value);
      if (sets) {
        actions.set(way.set(value), () => {
          setControl(control, value);
          retry(control);
        });
      }
      if (leads && way.lead && (!sets || way.leadsToo)) {
        actions.set(`${way.lead}…`, () => leadTo(control));
      }
    }
  }
  return [...actions].map(([words, action]) => button(words, action));
}

// The library writes errors as a compiler does: "sales.csv:12: this row has 3 fields".
function sentence(text) {
  const placed = text.startsWith(`${source.name}:`)
    ? text.slice(source.name.length).replace(/^:(\d+):/, "Line $1:").replace(/^: /, "") : text;
  return placed.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
}

// A note is a sentence already.
function problemCard({ message, hint, code }, buttons, kind = "") {
  return element("div", { className: kind },
    element("p", {}, code ? message : sentence(message)),
    hint && element("p", { className: "aside" }, sentence(hint)),
    element("div", { className: "row" }, ...buttons));
}
