// The view, which lives in the URL's fragment. Every value is a text, and "" means that nothing is chosen.

class State {
  constructor(defaults, onChange) {
    this.defaults = {
      tab: "flame",
      pid: "",
      threads: "", // lanes, with commas between them
      event: "",
      from: "",
      to: "",
      search: "",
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
    window.addEventListener("popstate", () => this.follow());
    window.addEventListener("hashchange", () => this.follow());
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(this.defaults)) this[key] = given.get(key) ?? value;
  }

  follow() {
    this.read();
    this.onChange();
  }

  // Each change is a step for the browser's Back button, unless it only goes on with the last, as typing does.
  change(values, { isStep = true } = {}) {
    for (const [key, value] of Object.entries(values)) this[key] = String(value);
    const changed = Object.keys(this.defaults).filter((key) => this[key] !== this.defaults[key]);
    const fragment = new URLSearchParams(changed.map((key) => [key, this[key]])).toString();
    if (fragment !== location.hash.slice(1)) history[isStep ? "pushState" : "replaceState"](null, "", `#${fragment}`);
    this.onChange();
  }

  // A value as an index into a list; undefined if it is none.
  item(key, list) {
    return /^\d+$/.test(this[key]) ? list[this[key]] : undefined;
  }

  // In seconds, or null.
  range() {
    const [from, to] = [parseFloat(this.from), parseFloat(this.to)];
    return from > 0 || to >= 0 ? [from || 0, to >= 0 ? to : Infinity] : null;
  }
}
