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

const MORE_AT_A_TIME = 200;

// Elements for the first `count` items, and a button that shows more of them in its place.
function shortList(items, count, makeElement) {
  const rest = items.slice(count);
  const onclick = ({ currentTarget }) => {
    const more = shortList(rest, MORE_AT_A_TIME, makeElement);
    currentTarget.replaceWith(...more);
    more[0].focus();
  };
  const button = rest.length > 0 && element("button.more", { type: "button", onclick }, `and ${countText(rest.length)} more`);
  return [...items.slice(0, count).map((item) => makeElement(item)), button].filter(Boolean);
}

const swatch = (colour) => element("span.swatch", { style: `background: ${colour}` });
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

// Counts are fractions, so two sums of the same ones may differ by this share.
const ROUNDING = 1e-9;

const countText = (count) => (count > 0 && count < 0.5 ? "<1" : String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ","));
const percentText = (percent) => (percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(percent && percent < 0.1 ? 2 : 1)}%`);
const shareText = (part, whole) => percentText(whole ? (100 * part) / whole : 0);
const samplesText = (count) => `${countText(count)} sample${count > 0 && count < 1.5 ? "" : "s"}`;
const objectsText = (count) => `${countText(count)} object${count < 1.5 ? "" : "s"}`;
const signedText = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;
const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
const wholeName = ({ name, signature }) => name + signature;
const placeText = (path, line) => (line ? `${path}:${line}` : path);

// A share, over a bar of that length. With `hasAmount`, the samples, time or bytes stand before it.
function heatCell(model, tag, count, { side = 0, whole = model.wholeOf(side), hasAmount = false } = {}) {
  const style = `--share: ${whole ? (100 * count) / whole : 0}%`;
  const share = (count > 0 || tag !== "td") && shareText(count, whole);
  const content =
    share && hasAmount
      ? [element("span.wide", null, `${model.measure.shortText(count)}  `), element("span.share", null, share.padStart(6))]
      : share;
  return element(`${tag}.number.heat`, { style, title: model.measure.text(count, side) }, content);
}

// The parts of a map that are not negligible, as in "c2 75%, c1 25%".
function partsText(map, most = Infinity) {
  const parts = largestFirst(map ?? []).filter(([name]) => name);
  const all = sum(parts.map(([, size]) => size));
  const shown = parts.filter(([, size]) => size * 200 >= all);
  return shown
    .slice(0, most)
    .map(([name, size]) => (shown.length === 1 ? name : `${name} ${Math.round((100 * size) / all)}%`))
    .join(", ");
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

// On a million numbers, a plain loop is several times faster than `reduce`.
function sum(numbers) {
  let total = 0;
  for (let i = 0; i < numbers.length; i++) total += numbers[i];
  return total;
}
