// Zoom and search for the flame graph. Each frame is a nested <svg>, which clips its own label.
"use strict";
(() => {
  const frames = [...document.querySelectorAll("svg.frame")].map((node) => ({
    node,
    x: parseFloat(node.getAttribute("x")),
    width: parseFloat(node.getAttribute("width")),
    name: node.querySelector("title").textContent.replace(/ \([\d.]+ \w+, [\d.]+%.*$/, ""),
  }));
  // If there are several events, their row switches between them and is never zoomed.
  const events = frames.filter(({ node }) => node.classList.contains("event"));
  const status = document.getElementById("status");
  const hint = status.textContent;
  const slack = 1e-4;
  const narrowestLabel = 24;
  let whole = events.find(({ node }) => node.classList.contains("shown")) ?? frames[0];
  let focus = whole;
  let sought = "";

  const overlap = (a, b) => Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);

  function zoom(target) {
    focus = target;
    const pixels = document.documentElement.getBoundingClientRect().width;
    for (const frame of frames.filter((each) => !events.includes(each))) {
      const { node, x } = frame;
      const share = overlap(frame, focus) / focus.width;
      node.style.display = share * focus.width > slack ? "" : "none";
      node.classList.toggle("narrow", share * pixels < narrowestLabel);
      node.setAttribute("x", `${((Math.max(x, focus.x) - focus.x) / focus.width) * 100}%`);
      node.setAttribute("width", `${Math.max(share, 0) * 100}%`);
    }
  }

  // In percent. A comparison's frame has two.
  const sharesOf = ({ node, width }) => node.dataset.shares?.split(" ").map(Number) ?? [(100 * width) / whole.width];

  // Returns the outermost matches. Frames come in depth-first order, so a match inside another starts before that one's end.
  function search(text) {
    sought = text;
    const found = [];
    let end = 0;
    for (const frame of frames) {
      const isFunction = frame !== frames[0] && !events.includes(frame);
      const matches = Boolean(text) && isFunction && frame.name.toLowerCase().includes(text.toLowerCase());
      frame.node.classList.toggle("match", matches);
      if (matches && frame.x >= end - slack && overlap(frame, whole) > slack) {
        found.push(frame);
        end = frame.x + frame.width;
      }
    }
    const shares = sharesOf(whole).map((_, side) => `${found.reduce((sum, frame) => sum + sharesOf(frame)[side], 0).toFixed(1)}%`);
    status.textContent = text ? `"${text}" is in ${shares.join(" \u2192 ")} of ${events.length ? whole.name : "samples"}` : hint;
    return found;
  }

  function reveal(matches) {
    const [widest] = matches.sort((a, b) => overlap(b, focus) - overlap(a, focus));
    if (widest && overlap(widest, focus) <= slack) zoom(whole);
    widest?.node.scrollIntoView({ block: "nearest" });
  }

  function choose(frame) {
    if (events.includes(frame)) {
      whole = frame;
      for (const event of events) event.node.classList.toggle("shown", event === whole);
      search(sought);
    }
    zoom(frame === frames[0] ? whole : frame);
  }

  for (const frame of frames) frame.node.addEventListener("click", () => choose(frame));
  if (events.length) zoom(whole);
  window.scrollTo(0, document.documentElement.scrollHeight);
  window.addEventListener("resize", () => zoom(focus));
  window.addEventListener("keydown", (event) => {
    if (event.key === "/") {
      event.preventDefault();
      reveal(search(window.prompt("Search for")));
    } else if (event.key === "Escape") {
      search("");
      zoom(whole);
    }
  });
})();
