// The page's state, and what the mouse, fingers, keys and files do to it.

const MOST_POINTS = 2000; // beyond this, dragging stutters
const MOUSE_REACH = 12;
const FINGER_REACH = 24;

const library = await compileLibrary(byId("wasm").textContent);
const fitLines = await startEngine(library);
const plot = new Plot(byId("plot"));
const state = { points: [], selected: null, residuals: "squared", lines: {} };

function refit() {
  state.lines = fitLines(state.points);
  redraw();
}

function redraw() {
  plot.draw(state);
  showPanel(state);
}

function tell(message, isError = false) {
  byId("lesson").textContent = message;
  byId("lesson").classList.toggle("error", isError);
}

function startOver(points, axes, message, presetName) {
  Object.assign(state, { points, selected: null });
  for (const button of byId("presets").children) {
    button.setAttribute("aria-pressed", button.textContent === presetName);
  }
  byId("columns").hidden = Boolean(presetName);
  tell(message);
  plot.setAxes(axes);
  refit();
}

// ---- Editing points ----------------------------------------------------------------------------

function select(point) {
  state.selected = point ?? null;
  redraw();
  plot.marks.get(point)?.focus({ preventScroll: true });
}

function addAt(pixels) {
  const point = { x: plot.x.value(pixels.x), y: plot.y.value(pixels.y), heldOut: false };
  state.points.push(point);
  refit();
  select(point);
}

function addInMiddle() {
  addAt({ x: (plot.x.start + plot.x.end) / 2, y: (plot.y.start + plot.y.end) / 2 });
}

function change(changes) {
  Object.assign(state.selected, changes);
  refit();
}

function neighbour(direction) {
  const ordered = [...state.points].sort((a, b) => a.x - b.x || a.y - b.y);
  return ordered.at((ordered.indexOf(state.selected) + direction) % ordered.length);
}

function removeSelected() {
  const next = neighbour(1);
  state.points = state.points.filter((point) => point !== state.selected);
  refit();
  select(state.points.length ? next : null);
  if (!state.selected) byId("add").focus({ preventScroll: true });
}

function nudge(axis, steps) {
  const scale = plot[axis];
  change({ [axis]: scale.settle(state.selected[axis] + steps * scale.keyStep) });
}

// A typed value may lie off the plot, which then grows to hold it.
function typeValue(axis, value) {
  if (!Number.isFinite(value) || !state.selected) return;
  const { name, low, high } = plot.axes[axis];
  if (value < low || value > high) {
    plot.setAxes({ ...plot.axes, [axis]: axisAround([low, high, value], name) });
  }
  change({ [axis]: value });
}

function holdOutMany() {
  const release = state.points.some((point) => point.heldOut);
  const count = Math.ceil(state.points.length / 5);
  const cut = state.points.map((point) => point.x).sort((a, b) => b - a)[count - 1];
  for (const point of state.points) point.heldOut = !release && point.x >= cut;
  refit();
}

byId("add").addEventListener("click", addInMiddle);
byId("remove").addEventListener("click", removeSelected);
byId("hold-many").addEventListener("click", holdOutMany);
byId("held-out").addEventListener("change", ({ target }) => change({ heldOut: target.checked }));
for (const axis of ["x", "y"]) {
  byId(`point-${axis}`).addEventListener("change", ({ target }) =>
    typeValue(axis, target.valueAsNumber));
}
byId("residuals").addEventListener("change", ({ target }) => {
  state.residuals = target.value;
  redraw();
});

// ---- Mouse and touch ---------------------------------------------------------------------------

let grip = null; // while a point is held: the pointer, and its offset from the point's centre
let pressedPoint = false;

plot.svg.addEventListener("pointerdown", (event) => {
  if (grip || event.button !== 0) return;
  const at = plot.pixelsOf(event);
  const point = plot.pointNear(at, event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH);
  pressedPoint = Boolean(point);
  if (!point) return;
  event.preventDefault();
  plot.svg.setPointerCapture(event.pointerId);
  grip = { id: event.pointerId, x: plot.x.pixel(point.x) - at.x, y: plot.y.pixel(point.y) - at.y };
  select(point);
  if (event.shiftKey) change({ heldOut: !point.heldOut });
});

plot.svg.addEventListener("pointermove", (event) => {
  const at = plot.pixelsOf(event);
  if (grip?.id === event.pointerId && state.selected) {
    change({ x: plot.x.value(at.x + grip.x), y: plot.y.value(at.y + grip.y) });
  }
  plot.svg.classList.toggle("on-point", Boolean(grip ?? plot.pointNear(at, MOUSE_REACH)));
});

plot.svg.addEventListener("lostpointercapture", (event) => {
  if (grip?.id === event.pointerId) grip = null;
});

// A finger on a point drags it. Anywhere else it scrolls the page, and only a tap adds a point.
plot.svg.addEventListener("touchstart", (event) => {
  if (grip) event.preventDefault();
}, { passive: false });

plot.svg.addEventListener("click", (event) => {
  const at = plot.pixelsOf(event);
  if (!pressedPoint && plot.contains(at)) addAt(at);
});

// ---- Keyboard ----------------------------------------------------------------------------------

const KEYS = {
  arrowleft: (steps) => nudge("x", -steps),
  arrowright: (steps) => nudge("x", steps),
  arrowdown: (steps) => nudge("y", -steps),
  arrowup: (steps) => nudge("y", steps),
  n: () => select(neighbour(1)),
  p: () => select(neighbour(-1)),
  a: addInMiddle,
  h: () => change({ heldOut: !state.selected.heldOut }),
  delete: removeSelected,
  backspace: removeSelected,
};

plot.part("points").addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event.shiftKey ? 10 : 1);
});

// On the document, because Chromium puts an SVG element that listens for focus in the tab order.
document.addEventListener("focusin", ({ target }) => {
  const point = plot.pointOfMark(target);
  if (point && point !== state.selected) select(point);
});

// ---- Presets and files -------------------------------------------------------------------------

function showPreset({ name, lesson, points }) {
  const axes = { x: { name: "x", low: 0, high: 10 }, y: { name: "y", low: 0, high: 10 } };
  startOver(points.map(([x, y, heldOut = false]) => ({ x, y, heldOut })), axes, lesson, name);
}

let table = null; // the file that was loaded last

function describeRows(total, complete) {
  const { name, faults } = table;
  const others = faults.length > 1 ? `, and ${counted(faults.length - 1, "more column")}` : "";
  return [
    `${name} has ${counted(total, "row")}.`,
    complete < total && `Left out for a missing cell: ${counted(total - complete, "row")}.`,
    complete > MOST_POINTS && `The lines are fitted to an even sample of ${figure(MOST_POINTS)}.`,
    faults.length && `Not numbers: ${faults[0]}${others}.`,
  ].filter(Boolean).join(" ");
}

function showColumns(x, y) {
  const complete = Array.from(x.values.keys())
    .filter((row) => !Number.isNaN(x.values[row]) && !Number.isNaN(y.values[row]));
  const count = Math.min(complete.length, MOST_POINTS);
  const points = Array.from({ length: count }, (_, i) => {
    const row = complete[Math.floor((i * complete.length) / count)];
    return { x: x.values[row], y: y.values[row], heldOut: false };
  });
  const axis = (key, name) => axisAround(count ? points.map((point) => point[key]) : [0], name);
  const axes = { x: axis("x", x.name), y: axis("y", y.name) };
  startOver(points, axes, describeRows(x.values.length, complete.length));
}

async function readColumns() {
  const names = ["x", "y"].map((axis) => table.names[byId(`column-${axis}`).selectedIndex]);
  const read = async (name) => ({ name, values: await table.read(name) });
  showColumns(...await Promise.all(names.map(read)));
}

async function loadFile(file) {
  table = await openTable(library, file);
  for (const [index, axis] of ["x", "y"].entries()) {
    const menu = byId(`column-${axis}`);
    menu.replaceChildren(...table.names.map((name) => new Option(name)));
    menu.selectedIndex = index;
  }
  await readColumns();
}

const tellFailure = (error) => tell(`Nothing was loaded. ${error.message}.`, true);

for (const preset of PRESETS) {
  byId("presets").append(element("button", { onclick: () => showPreset(preset) }, preset.name));
}
byId("columns").addEventListener("change", () => readColumns().catch(tellFailure));
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) loadFile(target.files[0]).catch(tellFailure);
  target.value = ""; // so that the same file can be chosen again
});

showPreset(PRESETS[0]);
new ResizeObserver(() => {
  plot.setAxes(plot.axes);
  redraw();
}).observe(plot.svg.parentElement);
