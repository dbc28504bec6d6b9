// The view, which lives in the URL's fragment. Every value is a text, and "" means that nothing is chosen.

// Marks the entries of the browser's history that the page has shown.
const VISITED = "visited";

class State {
  constructor(defaults, onChange) {
    this.defaults = {
      tab: "flame",
      pid: "",
      threads: "", // the keys of threads and pools, with commas between them
      event: "", // a measure's key
      only: "", // a trait and its value, as in "wait:lock"
      label: "", // likewise, for a label
      from: "",
      to: "",
      clock: "", // the timeline has times of day
      search: "",
      pattern: "", // the search is a regular expression
      inverted: "",
      zoom: "", // a stack and a depth in it
      function: "",
      place: "", // the site whose line the source view shows
      sort: "",
      theme: "",
      ...defaults,
    };
    this.onChange = onChange;
    this.read();
    history.replaceState(VISITED, "");
    window.addEventListener("popstate", () => this.follow());
    window.addEventListener("hashchange", () => this.follow());
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(this.defaults)) this[key] = given.get(key) ?? value;
  }

  // Back and Forward leave the theme as it is. Only a new address brings its own.
  follow() {
    const kept = history.state === VISITED ? { theme: this.theme } : {};
    this.read();
    this.endRun();
    this.adjust(kept);
  }

  // A step for the browser's Back button. Changes that follow each other with the same `run`, as in typing, are one step.
  change(values, run = null) {
    const isStep = !run || run !== this.run;
    if (this.write(values, isStep ? "pushState" : "replaceState")) this.run = run;
    this.onChange();
  }

  // A change that is no step.
  adjust(values) {
    this.write(values, "replaceState");
    this.onChange();
  }

  endRun() {
    this.run = null;
  }

  // Tells whether the address has changed.
  write(values, method) {
    for (const [key, value] of Object.entries(values)) this[key] = String(value);
    const changed = Object.keys(this.defaults).filter((key) => this[key] !== this.defaults[key]);
    const fragment = new URLSearchParams(changed.map((key) => [key, this[key]])).toString();
    const isNew = fragment !== location.hash.slice(1);
    if (isNew || history.state !== VISITED) history[isNew ? method : "replaceState"](VISITED, "", `#${fragment}`);
    return isNew;
  }

  // A value as an index into a list; undefined if it is none.
  item(key, list) {
    return /^\d+$/.test(this[key]) ? list[this[key]] : undefined;
  }

  // The key and the value of a filter by a trait; null if there is none.
  trait(key) {
    return this[key] ? this[key].match(/^([^:]*):?(.*)$/s).slice(1) : null;
  }

  // In seconds, or null.
  range() {
    const [from, to] = [parseFloat(this.from), parseFloat(this.to)];
    return from > 0 || to >= 0 ? [from || 0, to >= 0 ? to : Infinity] : null;
  }
}
