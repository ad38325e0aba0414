// Round numbers for axes.

// The multiple of `step` nearest to `value`, without the binary dust of 0.1 * 3.
function snap(value, step) {
  return Number((Math.round(value / step) * step).toPrecision(15));
}

// The least of 1, 2 and 5 times a power of ten that cuts `span` into at most `most` parts.
function roundStep(span, most) {
  const power = 10 ** Math.floor(Math.log10(span / most));
  return power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= most * (1 + 1e-9));
}

function ticks({ low, high }, most) {
  const step = roundStep(high - low, most);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => snap((first + i) * step, step));
}

// An axis with room around the values.
function axisAround(values, name) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const margin = Math.max(0.06 * (high - low), 1e-12 * Math.abs(high));
  const room = high > low ? margin : Math.abs(high) / 2 || 1;
  return { name, low: low - room, high: high + room };
}
