// Shows what the library wrote. Its HTML has users' text escaped; all else is put in as text.

const jsonOf = async (outputs) => JSON.parse(await outputs.json.text());

function showTable(name, description, html) {
  const { rows, columns, dialect } = description;
  const [, table] = element("template", { innerHTML: html }).content.querySelectorAll("table");
  byId("columns").replaceChildren(table);
  byId("columns").hidden = false;
  byId("summary").replaceChildren(element("b", {}, name),
    ` has ${counted(rows.read, "row")} and ${counted(columns.length, "column")}.`);
  const facts = Object.entries(dialect).map(([fact, value]) => `${fact}: ${value}`);
  byId("dialect").textContent = facts.join(" · ");
}

function hideTable() {
  byId("columns").hidden = true;
  byId("summary").textContent = byId("dialect").textContent = "";
}

function offerDownload(link, blob, type) {
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([blob ?? ""], { type }));
}

// The rows that were blank, with the predictions brought to the front.
async function blankRowsTable(outputs, intervals) {
  const cellsOf = async (blob) => (await blob?.text() ?? "").split("\0").slice(0, -1);
  const [headings, cells] = await Promise.all([outputs.headings, outputs.blanks].map(cellsOf));
  const kept = headings.length - (intervals ? 3 : 1);
  const rounded = (cell) => (cell === "NA" ? "none" : figure(Number(cell), 4));
  const line = (tag, row, show) => element("tr", {},
    ...[...row.slice(kept).map(show), ...row.slice(0, kept)].map((text) => element(tag, {}, text)));
  const rows = Array.from({ length: cells.length / headings.length },
    (_, i) => line("td", cells.slice(i * headings.length, (i + 1) * headings.length), rounded));
  return element("table", {}, line("th", headings, String), ...rows);
}

async function showBlankRows({ options }, outputs) {
  const intervals = options.some(([name]) => name === "interval");
  const table = await blankRowsTable(outputs, intervals);
  const { name, missing } = targetColumn();
  const shown = table.rows.length - 1;
  const { notes = [] } = await jsonOf(outputs);
  byId("predicted-heading").textContent = `Predictions for the rows where ${name} is blank`;
  byId("predicted-rows").replaceChildren(table);
  byId("predicted-notes").replaceChildren(...[
    intervals && "Low and high are the ends of a 95% interval.",
    shown < missing && `These are the first ${shown}; the download has them all.`,
    ...notes.map(({ message }) => message),
  ].filter(Boolean).map((text) => element("p", {}, text)));
}

// The frame grows to hold the report, so that the page scrolls as one.
function showReport(html) {
  const frame = byId("report");
  return new Promise((resolve) => {
    frame.onload = () => {
      const root = frame.contentDocument.documentElement;
      const fit = () => (frame.style.height = `${root.offsetHeight + 1}px`);
      new frame.contentWindow.ResizeObserver(fit).observe(root);
      fit();
      resolve();
    };
    frame.srcdoc = html;
  });
}

async function showResults(jobs, results, retry) {
  const [fitted, predicted] = results;
  const contents = { evaluate: "Test predictions", forecast: "Forecasts", predict: "Predictions" };
  byId("get-predictions").textContent = contents[jobs.at(-1).job];
  offerDownload(byId("get-predictions"), results.at(-1).predictions, "text/csv");
  offerDownload(byId("get-report"), fitted.report, "text/html");
  offerDownload(byId("get-model"), fitted.model, "application/json");

  const notes = (await Promise.all(results.map(jsonOf))).flatMap(({ notes = [] }) => notes);
  const ways = waysOut(notes.map(({ message }) => message).join(" "), retry, { leads: false });
  const label = element("span", { className: "aside" }, "From the notes");
  byId("suggestions").replaceChildren(...(ways.length ? [label, ...ways] : []));

  byId("predicted").hidden = !predicted;
  if (predicted) await showBlankRows(jobs[1], predicted);
  const report = await fitted.report.text();
  byId("result-step").hidden = false;
  await showReport(report);
  byId("result-heading").focus({ preventScroll: true });
  byId("result-step").scrollIntoView();
}
