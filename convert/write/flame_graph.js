// Zoom and search for the flame graph. Each frame is a nested <svg>, which clips its own label.
"use strict";
(() => {
  const frames = [...document.querySelectorAll("svg.frame")].map((node) => ({
    node,
    x: parseFloat(node.getAttribute("x")),
    width: parseFloat(node.getAttribute("width")),
    name: node.querySelector("title").textContent.replace(/ \(\d+ samples?, .*$/, ""),
  }));
  const status = document.getElementById("status");
  const hint = status.textContent;
  const slack = 1e-4;
  const narrowestLabel = 24;
  let focus = frames[0];

  function zoom(target) {
    focus = target;
    const pixels = document.documentElement.getBoundingClientRect().width;
    for (const { node, x, width } of frames) {
      const left = Math.max(x, focus.x);
      const share = (Math.min(x + width, focus.x + focus.width) - left) / focus.width;
      node.style.display = share * focus.width > slack ? "" : "none";
      node.classList.toggle("narrow", share * pixels < narrowestLabel);
      node.setAttribute("x", `${((left - focus.x) / focus.width) * 100}%`);
      node.setAttribute("width", `${Math.max(share, 0) * 100}%`);
    }
  }

  // Frames come in depth-first order, so a match inside an earlier one starts before that one's end.
  function search(text) {
    let covered = 0;
    let end = 0;
    for (const { node, x, width, name } of frames) {
      const matches = Boolean(text) && name.toLowerCase().includes(text.toLowerCase());
      node.classList.toggle("match", matches);
      if (matches && x >= end - slack) {
        covered += width;
        end = x + width;
      }
    }
    status.textContent = text ? `"${text}" is in ${covered.toFixed(1)}% of samples` : hint;
  }

  for (const frame of frames) frame.node.addEventListener("click", () => zoom(frame));
  window.scrollTo(0, document.documentElement.scrollHeight);
  window.addEventListener("resize", () => zoom(focus));
  window.addEventListener("keydown", (event) => {
    if (event.key === "/") {
      event.preventDefault();
      search(window.prompt("Search for"));
    } else if (event.key === "Escape") {
      search("");
      zoom(frames[0]);
    }
  });
})();
