// The scatter plot. It is drawn in screen pixels, so its text is the same size at any width.

// Only what has changed is set: in a drag, that is one point among thousands.
function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.shown?.[name] !== value) element.setAttribute(name, value);
  }
  element.shown = attributes;
  return element;
}

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.textContent = text;
  return setAttributes(element, attributes);
}

// Between an axis's values and the pixels from `start` to `end`.
function scaleOf({ low, high }, start, end) {
  const grain = 10 ** Math.floor(Math.log10((high - low) / 200));
  const settle = (value) => snap(Math.min(Math.max(value, low), high), grain);
  return {
    start,
    end,
    settle,
    pixel: (value) => start + ((value - low) / (high - low)) * (end - start),
    value: (pixel) => settle(low + ((pixel - start) / (end - start)) * (high - low)),
    keyStep: roundStep(high - low, 100),
  };
}

const heightAt = (line, x) => line.intercept + line.slope * x;

// The library counts the points on its line, and they are the ones nearest to it.
function pointsOnLine(points, line) {
  const miss = (point) => Math.abs(point.y - heightAt(line, point.x));
  const training = points.filter((point) => !point.heldOut);
  return new Set(training.sort((a, b) => miss(a) - miss(b)).slice(0, line.on));
}

class Plot {
  marks = new Map(); // each point's element, kept so that focus survives a redraw

  constructor(svg) {
    this.svg = svg;
    this.part = (name) => svg.querySelector(`.${name}`);
  }

  setAxes(axes) {
    const CHARACTER = 7.2;
    const LEAST_SIZE = 200; // a hidden page has no size at all
    const bounds = this.svg.getBoundingClientRect();
    const [width, height] = [bounds.width, bounds.height].map((size) => Math.max(size, LEAST_SIZE));
    const widest = (values) => CHARACTER * Math.max(...values.map((v) => exactFigure(v).length));
    const rows = ticks(axes.y, height / 60);
    const left = 12 + widest(rows);
    const columns = ticks(axes.x, Math.max(2, (width - left) / (widest(ticks(axes.x, 10)) + 44)));
    const x = (this.x = scaleOf(axes.x, left, width - 10));
    const y = (this.y = scaleOf(axes.y, height - 42, 26));

    const box = { x: x.start, y: y.end, width: x.end - x.start, height: y.start - y.end };
    for (const frame of this.svg.querySelectorAll("rect")) setAttributes(frame, box);
    const grid = [
      ...columns.map((value) => `M${x.pixel(value)} ${y.start}V${y.end}`),
      ...rows.map((value) => `M${x.start} ${y.pixel(value)}H${x.end}`),
    ];
    const fits = (value) => x.pixel(value) + widest([value]) / 2 <= width;
    this.part("axes").replaceChildren(
      shape("path", { d: grid.join("") }),
      ...columns.filter(fits).map((value) =>
        shape("text", { x: x.pixel(value), y: y.start + 18, class: "across" }, exactFigure(value))),
      ...rows.map((value) =>
        shape("text", { x: x.start - 8, y: y.pixel(value) + 4, class: "up" }, exactFigure(value))),
      shape("text", { x: (x.start + x.end) / 2, y: height - 5, class: "across name" }, axes.x.name),
      shape("text", { x: 2, y: 14, class: "name" }, axes.y.name),
    );
    this.axes = axes;
  }

  // Browsers misdraw a segment that ends millions of pixels away, so a steep line is cut short.
  lineSegment(line) {
    const { x, y } = this.axes;
    const reach = y.high - y.low;
    const ends = [x.low, x.high].map((at) => {
      const height = heightAt(line, at);
      const kept = Math.min(Math.max(height, y.low - reach), y.high + reach);
      return `${this.x.pixel(kept === height ? at : (kept - line.intercept) / line.slope)} ` +
        this.y.pixel(kept);
    });
    return `M${ends.join("L")}`;
  }

  drawLines({ points, lines, residuals }) {
    for (const loss of ["squared", "absolute"]) {
      const line = lines[loss];
      const drop = ({ x, y }) =>
        `M${this.x.pixel(x)} ${this.y.pixel(y)}V${this.y.pixel(heightAt(line, x))}`;
      const shown = line && residuals === loss ? points : [];
      this.part(`line.${loss}`).setAttribute("d", line ? this.lineSegment(line) : "");
      this.part(`residuals.${loss}`).setAttribute("d", shown.map(drop).join(""));
    }
  }

  drawPoints({ points, lines, selected }) {
    const present = new Set(points);
    for (const [point, mark] of this.marks) {
      if (present.has(point)) continue;
      mark.remove();
      this.marks.delete(point);
    }
    const onLine = lines.absolute ? pointsOnLine(points, lines.absolute) : new Set();
    const radius = points.length > 500 ? 2.5 : points.length > 80 ? 4 : 6;
    this.svg.classList.toggle("crowded", points.length > 80);
    for (const point of points) {
      if (!this.marks.has(point)) {
        this.marks.set(point, this.part("points").appendChild(shape("circle", { role: "img" })));
      }
      const [kind, words] = point.heldOut ? ["held-out", ", held out"]
        : onLine.has(point) ? ["on-line", ", on the least absolute line"] : ["training", ""];
      setAttributes(this.marks.get(point), {
        cx: this.x.pixel(point.x),
        cy: this.y.pixel(point.y),
        r: kind === "on-line" ? 7 : radius,
        class: kind,
        tabindex: point === (selected ?? points[0]) ? 0 : -1,
        "aria-label": `x ${point.x}, y ${point.y}${words}`,
      });
    }
    const place = selected && { cx: this.x.pixel(selected.x), cy: this.y.pixel(selected.y) };
    setAttributes(this.part("halo"), { ...place, r: selected ? 12 : 0 });
  }

  draw(state) {
    this.drawLines(state);
    this.drawPoints(state);
  }

  pixelsOf({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  contains({ x, y }) {
    return x >= this.x.start && x <= this.x.end && y >= this.y.end && y <= this.y.start;
  }

  // The point nearest to a place, if one is within `reach` pixels.
  pointNear({ x, y }, reach) {
    let nearest = null;
    for (const point of this.marks.keys()) {
      const distance = Math.hypot(this.x.pixel(point.x) - x, this.y.pixel(point.y) - y);
      if (distance <= reach) [nearest, reach] = [point, distance];
    }
    return nearest;
  }

  pointOfMark(element) {
    return [...this.marks].find(([, mark]) => mark === element)?.[0];
  }
}
