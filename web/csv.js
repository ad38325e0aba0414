// Reads the number columns of a CSV file. Throws an Error whose message is for the user.

const DELIMITERS = ["\t", ";", ",", "|"];
const MISSING = /^(|na|n\/a|nan|null|\?|#[a-z/0]+[!?]?)$/i;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

// Rows as {line, cells}, without the blank ones. A quote is special only at the start of a cell.
function splitRows(text, delimiter) {
  const cell = new RegExp(
    `(?: *"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\\r\\n]*))([${delimiter}]|\\r\\n?|\\n|$)`, "y");
  const rows = [];
  let line = 1;
  let row = { line, cells: [] };
  for (let ended = false; !ended;) {
    const [whole, quoted, plain, end] = cell.exec(text);
    row.cells.push((quoted?.replaceAll('""', '"') ?? plain).trim());
    line += whole.match(/\r\n?|\n/g)?.length ?? 0;
    if (end === delimiter) continue;
    if (row.cells.some(Boolean)) rows.push(row);
    row = { line, cells: [] };
    ended = end === "";
  }
  return rows;
}

// With semicolons between cells, a comma in a number is its decimal mark. Between other delimiters
// it is one only if it cannot be marking thousands.
function hasDecimalCommas(cells, delimiter) {
  const withCommas = cells.filter((cell) => cell.includes(","));
  const likeThousands = (cell) => /^[+-]?[1-9]\d{0,2},\d{3}$/.test(cell);
  return withCommas.length > 0 && !cells.some((cell) => cell.includes(".")) &&
    (delimiter === ";" || !withCommas.every(likeThousands));
}

// {name, values}, with NaN for a missing cell; or {name, fault} if some cell is not a number.
function readColumn(name, rows, index, delimiter) {
  const cells = rows.map((row) => row.cells[index] ?? "");
  const commas = hasDecimalCommas(cells, delimiter);
  const values = [];
  for (const [i, cell] of cells.entries()) {
    const plain = (commas ? cell.replace(",", ".") : cell).replace("−", "-");
    const value = NUMBER.test(plain) ? Number(plain) : NaN;
    if (!Number.isFinite(value) && !MISSING.test(cell)) {
      return { name, fault: `${name} holds "${cell.slice(0, 30)}" on line ${rows[i].line}` };
    }
    values.push(value);
  }
  return values.some(Number.isFinite) ? { name, values } : { name, fault: `${name} is empty` };
}

// Returns {columns, faults}: the number columns, and why each of the others is not one.
function readCsv(text) {
  if (text.includes("\0")) throw new Error("It is not UTF-8 text. Save it as CSV in UTF-8.");
  const unquoted = text.replace(/"[^"]*"/g, "x");
  const firstLine = unquoted.match(/.*\S.*/)?.[0] ?? "";
  const delimiter = DELIMITERS.find((mark) => firstLine.includes(mark));
  const rows = delimiter ? splitRows(text, delimiter) : [];
  if (rows.length === 0) {
    throw new Error("Its first line must name two or more columns, with commas between them.");
  }
  const width = rows[0].cells.length;
  const long = rows.find((row) => row.cells.slice(width).some(Boolean));
  if (long) {
    throw new Error(`Line ${long.line} has more cells than the first line's ${width}. ` +
      "Put quotes around any cell that holds the delimiter.");
  }
  const headless = rows[0].cells.every((cell) => NUMBER.test(cell.replace(",", ".")));
  const names = headless ? rows[0].cells.map(() => "") : rows.shift().cells;
  const all = names.map((name, i) => readColumn(name || `V${i + 1}`, rows, i, delimiter));
  const columns = all.filter((column) => column.values);
  const faults = all.flatMap((column) => column.fault ?? []);
  if (columns.length < 2) {
    throw new Error(`It needs two columns of plain numbers, but ${faults.slice(0, 3).join("; ")}.`);
  }
  return { columns, faults };
}
