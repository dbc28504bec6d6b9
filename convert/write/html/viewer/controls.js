// The header, the toolbar and the keys: they change the state, and show it.

// Each of these makes another tree or other lanes, in which what was chosen means nothing.
const RESETS = { pid: { threads: "" }, event: { only: "" }, frames: { zoom: "" }, split: { zoom: "" } };
const prefersDark = window.matchMedia("(prefers-color-scheme: dark)");

class Controls {
  constructor(model, flame, panel) {
    const { state, profile } = model;
    this.model = model;
    this.flame = flame;
    this.tabs = [...document.querySelectorAll("[role=tab]")];
    for (const tab of this.tabs) {
      tab.hidden = tab.dataset.tab === "source" && !profile.sites.some((site) => site.line);
      tab.onclick = () => state.change({ tab: tab.dataset.tab });
    }
    for (const key of ["event", "pid", "threads", "from", "to", "frames", "split"]) this.connectField(key);
    for (const key of ["idle", "clock"]) $(`#${key}`).onchange = ({ target }) => state.change({ [key]: target.checked ? 1 : "" });
    for (const key of ["only", "label"]) $(`#${key}`).onclick = () => state.change({ [key]: "" });
    for (const [value, name] of profile.labels) $("#split").append(element("option", { value }, `By ${name}`));
    $("#search").oninput = ({ target }) => state.change({ search: target.value }, "search");
    $("#pattern").onclick = () => this.switchPattern();
    $("#inverted").onchange = () => this.invert();
    $("#clear").onclick = () => state.change(NO_FILTERS);
    $("#reset-zoom").onclick = () => state.change({ zoom: "" });
    $("#theme").onclick = () => this.switchTheme();
    $("#help-button").onclick = () => $("#help").showModal();
    $("#health-button").onclick = () => panel.showHealth();
    document.addEventListener("keydown", (event) => this.onKey(event));
    document.addEventListener("focusout", ({ target }) => target.matches("input, select") && state.endRun());
    // A comparison's inputs have dropped their plumbing already, if they were to.
    if (profile.isComparison) $("#frames [value=readable]").remove();
    this.showHealth();
    const date = { year: "numeric", month: "2-digit", day: "2-digit", timeZoneName: "short" };
    fill($("#started"), profile.startedAt && !profile.isComparison && `from ${clockText(profile, 0, 0, date)}`);
  }

  // The values that the arrow keys pass through are one step together.
  connectField(key) {
    const field = $(`#${key}`);
    let isArrowDown = false;
    field.addEventListener("keydown", (event) => (isArrowDown = event.key.startsWith("Arrow")));
    for (const kind of ["keyup", "blur"]) field.addEventListener(kind, () => (isArrowDown = false));
    field.onchange = () => this.model.state.change({ [key]: field.value, ...RESETS[key] }, isArrowDown && key);
  }

  get tab() {
    return this.tabs.find((tab) => !tab.hidden && tab.dataset.tab === this.model.state.tab)?.dataset.tab ?? "flame";
  }

  get theme() {
    return this.model.state.theme || (prefersDark.matches ? "dark" : "light");
  }

  invert() {
    this.model.state.change({ inverted: this.model.state.inverted ? "" : 1, zoom: "" });
  }

  switchTheme() {
    this.model.state.adjust({ theme: this.theme === "dark" ? "light" : "dark" });
  }

  showNextMeasure() {
    const { state, measure, measures } = this.model;
    if (measures.length > 1) state.change({ event: measures[(measures.indexOf(measure) + 1) % measures.length].key, ...RESETS.event });
  }

  switchFrames(frames) {
    const { state } = this.model;
    if ($("#frames").offsetParent)
      state.change({ frames: state.frames === frames ? $("#frames").options[0].value : frames, ...RESETS.frames });
  }

  switchPattern() {
    this.model.state.change({ pattern: this.model.state.pattern ? "" : 1 });
  }

  // In a filter's own field, it is that filter that is undone.
  undo({ id }) {
    const { state } = this.model;
    if (["pid", "threads", "from", "to"].includes(id)) {
      state.change(id === "from" || id === "to" ? { from: "", to: "" } : { [id]: "" });
      showFilters(this.model);
    } else if (state.search) state.change({ search: "" });
    else if (state.zoom || state.function) state.change({ zoom: "", function: "", place: "" });
    else state.change(NO_FILTERS);
  }

  showTab(index) {
    if (this.tabs[index].hidden) return;
    this.tabs[index].click();
    $(["#flame", "#table-view tr[tabindex='0']", "#source-view"][index])?.focus();
  }

  onKey(event) {
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    const actions = {
      "/": () => $("#search").select(),
      "?": () => $("#help").showModal(),
      1: () => this.showTab(0),
      2: () => this.showTab(1),
      3: () => this.showTab(2),
      e: () => this.showNextMeasure(),
      i: () => this.invert(),
      p: () => this.switchFrames("all"),
      y: () => this.switchFrames("own"),
      r: () => this.switchPattern(),
      t: () => this.switchTheme(),
      escape: () => this.undo(event.target),
    };
    const key = event.key?.toLowerCase();
    if (event.target.id === "search" && (key === "enter" || key === "escape")) {
      this.showTab(this.tabs.findIndex((tab) => tab.dataset.tab === this.tab));
      if (key === "enter" && this.tab === "flame") this.flame.zoomToMatch();
    }
    if (
      !Object.hasOwn(actions, key) ||
      (isTyping && key !== "escape") ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      $("#help").open
    )
      return;
    event.preventDefault();
    actions[key]();
  }

  showHealth() {
    const { inputs } = this.model.profile;
    const flaws = ["approximate", "truncated"].flatMap((flaw) => {
      // Rounded down, as in the summary.
      const percent = Math.floor(Math.max(...inputs.map((input) => (1000 * input[flaw]) / input.allSamples))) / 10;
      return percent >= 0.1 ? `${percentText(percent)} ${flaw}` : [];
    });
    fill($("#health-button"), "Health", flaws.length > 0 && element("span.warning", null, `: ${flaws.join(", ")}`));
  }

  searchHint() {
    const { state, matches, matcher } = this.model;
    if (!matches) return "";
    if (matcher.fault) return `Not a regular expression: ${matcher.fault}`;
    if (!matches.samples.some(Boolean))
      return !state.pattern && /[|^$*\\]/.test(state.search) ? "The button .* makes it a regular expression" : "";
    if (this.tab !== "flame" || !state.zoom) return "";
    const { tree } = this.model;
    return tree.sizeAmong(tree.find(state.zoom), matches.stacks) ? "" : "None in this zoom: Enter goes to one";
  }

  update() {
    const { model } = this;
    const { state, profile, matches } = model;
    document.documentElement.dataset.theme = this.theme;
    model.remember("filters", FILTER_KEYS, () => showFilters(model));
    fill($("#title"), showControls(profile.title));
    fill($("#summary"), summaryText(model));
    const shares = matches?.samples.map((count, side) => shareText(count, model.wholeOf(side))).join(" → ");
    fill($("#matched"), matches && `${shares} ${model.measure.isInSamples ? "of samples match" : "matches"}`);
    fill($("#search-hint"), this.searchHint());
    $("#pattern").setAttribute("aria-pressed", Boolean(state.pattern));
    for (const key of ["search", "frames", "split"]) if ($(`#${key}`).value !== state[key]) $(`#${key}`).value = state[key];
    $("#frames").parentNode.hidden = !profile.hasRuntimes;
    $("#split").parentNode.hidden = !profile.hasRuntimes || profile.isComparison || this.tab !== "flame";
    $("#inverted").parentNode.hidden = this.tab !== "flame";
    for (const key of ["inverted", "idle", "clock"]) $(`#${key}`).checked = Boolean(state[key]);
    $("#reset-zoom").hidden = !state.zoom || this.tab !== "flame";
    for (const tab of this.tabs) {
      tab.setAttribute("aria-selected", tab.dataset.tab === this.tab);
      $(`#${tab.dataset.tab}-view`).hidden = tab.dataset.tab !== this.tab;
    }
  }
}
