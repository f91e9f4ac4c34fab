// Making elements, and wording numbers and times. Text goes in as nodes, never as markup.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const dateOf = (time) => new Date(time * 1000);
const timeInWords = (time) => dateOf(time).toISOString().slice(0, 16).replace("T", " ");
const grouped = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

function timeframeInWords(minutes) {
  const named = { 10080: "W1", 43200: "MN" }[minutes];
  if (named) return named;
  if (minutes % 1440 === 0) return `D${minutes / 1440}`;
  return minutes % 60 === 0 ? `H${minutes / 60}` : `M${minutes}`;
}

// How many items pass, of a list in which those that do come first.
function countWhile(list, passes) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(list[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const lastWhere = (list, passes) => list[countWhile(list, passes) - 1];

// What a reader has chosen outlives the element, which a refresh replaces.
const states = new Map();

function stateOf(id, fresh) {
  if (!states.has(id)) states.set(id, fresh);
  return states.get(id);
}
