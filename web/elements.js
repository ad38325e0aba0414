// What both pages make their text from.

const byId = (id) => document.getElementById(id);

// Children that are strings stay text. Those that are false are left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function spell(value, digits) {
  const size = Math.abs(value);
  const notation = size !== 0 && (size < 1e-4 || size >= 1e13) ? "scientific" : "standard";
  return (value + 0).toLocaleString("en", { notation, ...digits }).replaceAll("-", "−");
}

// Some digits or all the whole ones. Trailing zeros stay, so that a changing figure does not jump.
function figure(value, digits = 3) {
  const size = Math.abs(value);
  return spell(value, size === 0 || (size >= 10 ** digits && size < 1e13)
    ? { maximumFractionDigits: 0 }
    : { minimumSignificantDigits: digits, maximumSignificantDigits: digits });
}

function exactFigure(value) {
  return spell(value, { maximumSignificantDigits: 15 });
}

function counted(count, noun) {
  return `${exactFigure(count)} ${noun}${count === 1 ? "" : "s"}`;
}
