// The figures beside the plot. Each is a <data> element whose value keeps every digit.

function showNumber(id, value, text) {
  const known = Number.isFinite(value);
  byId(id).value = known ? value : "";
  byId(id).textContent = known ? (text ?? figure(value)) : "–";
}

function showEquation(loss, line) {
  showNumber(`${loss}-intercept`, line?.intercept);
  const sign = line?.slope < 0 ? "−" : "+";
  showNumber(`${loss}-slope`, line?.slope, `${sign} ${figure(Math.abs(line?.slope))}`);
  byId(`${loss}-equation`).classList.toggle("absent", !line);
}

function showErrors({ squared, absolute }) {
  for (const measure of ["trainMse", "trainMae", "testMse", "testMae"]) {
    for (const [loss, own, other] of [["squared", squared, absolute],
                                      ["absolute", absolute, squared]]) {
      const id = `${loss}-${measure}`;
      showNumber(id, own?.[measure]);
      byId(id).classList.toggle("lower", own?.[measure] < other?.[measure] * (1 - 1e-9));
    }
  }
}

function showBalance(line) {
  byId("balance").hidden = !line;
  for (const side of ["above", "on", "below"]) {
    showNumber(side, line?.[side], exactFigure(line?.[side]));
    byId(`${side}-bar`).style.flexGrow = line?.[side] ?? 0;
  }
  byId("tied").hidden = Boolean(line?.unique);
}

function showSelection(point) {
  byId("editor").disabled = !point;
  byId("held-out").checked = Boolean(point?.heldOut);
  for (const axis of ["x", "y"]) {
    const field = byId(`point-${axis}`);
    // Rewriting a field that already says the number would undo half-typed text such as "2.".
    if (field.valueAsNumber !== point?.[axis]) field.value = point?.[axis] ?? "";
  }
}

function showPanel({ points, lines, selected }) {
  const heldOut = points.filter((point) => point.heldOut).length;
  byId("train-count").textContent = counted(points.length - heldOut, "point");
  byId("test-count").textContent = heldOut ? counted(heldOut, "point") : "none yet";
  byId("hold-many").textContent = heldOut ? "Train on every point" : "Hold out the rightmost fifth";
  byId("hold-many").disabled = points.length === 0;
  byId("problem").textContent = lines.problem ?? "";
  showEquation("squared", lines.squared);
  showEquation("absolute", lines.absolute);
  showErrors(lines);
  showBalance(lines.absolute);
  showSelection(selected);
}
