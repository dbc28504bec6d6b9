// Building elements, and wording numbers. Names come from the profiled program, so they only ever become text nodes.

const $ = (selector) => document.querySelector(selector);

// `spec` is a tag and its classes, as in "td.number.faint". A child may be a text, a list, or false.
function element(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const swatch = (colour) => element("span.swatch", { style: `background: ${colour}` });
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

// Counts are fractions, so two sums of the same ones may differ by this share.
const ROUNDING = 1e-9;

const countText = (count) => (count > 0 && count < 0.5 ? "<1" : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ","));
const percentText = (percent) => `${percent.toFixed(percent && percent < 0.1 ? 2 : 1)}%`;
const shareText = (part, whole) => percentText(whole ? (100 * part) / whole : 0);
const samplesText = (count) => `${countText(count)} sample${count > 0 && count < 1.5 ? "" : "s"}`;
const signedText = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const placeText = (path, line) => (line ? `${path}:${line}` : path);

// A share, over a bar of that length.
function heatCell(tag, part, whole, text = part ? shareText(part, whole) : "") {
  const style = `--share: ${whole ? (100 * part) / whole : 0}%`;
  return element(`${tag}.number.heat`, { style, title: samplesText(part) }, text);
}

// Sizes a canvas for the screen's density, and returns its context in CSS pixels.
function prepareCanvas(canvas, width, height) {
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(width * scale);
  canvas.height = Math.round(height * scale);
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  return context;
}

function addTo(map, key, amount) {
  map.set(key, (map.get(key) ?? 0) + amount);
}

const largestFirst = (map) => [...map].sort((a, b) => b[1] - a[1]);
