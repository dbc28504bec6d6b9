// The header, the filters, the toolbar and the keys: they change the state, and show it.

const NO_FILTERS = Object.fromEntries(FILTER_KEYS.map((key) => [key, ""]));
const prefersDark = window.matchMedia("(prefers-color-scheme: dark)");

class Controls {
  constructor(model) {
    const { state, profile } = model;
    this.model = model;
    this.tabs = [...document.querySelectorAll("[role=tab]")];
    for (const tab of this.tabs) {
      tab.hidden = tab.dataset.tab === "source" && (Boolean(profile.comparison) || !profile.sites.some((site) => site.line));
      tab.onclick = () => state.change({ tab: tab.dataset.tab });
    }
    // Each of these makes another tree or other lanes, in which what was chosen means nothing.
    const resets = { pid: { threads: "" }, event: { threads: "", pid: "" }, frames: { zoom: "" }, split: { zoom: "" } };
    for (const key of [...FILTER_KEYS, "frames", "split"]) {
      $(`#${key}`).onchange = ({ target }) => state.change({ [key]: target.value, ...resets[key] });
    }
    $("#search").oninput = ({ target }) => state.change({ search: target.value }, { isStep: !state.search });
    $("#inverted").onchange = () => this.invert();
    $("#clear").onclick = () => state.change(NO_FILTERS);
    $("#reset-zoom").onclick = () => state.change({ zoom: "" });
    $("#theme").onclick = () => this.switchTheme();
    $("#help-button").onclick = () => $("#help").showModal();
    $("#health-button").onclick = () => {
      state.change({ function: "", place: "" });
      $("#health").scrollIntoView();
    };
    document.addEventListener("keydown", (event) => this.onKey(event));
    this.showHealth();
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
    this.model.state.change({ theme: this.theme === "dark" ? "light" : "dark" }, { isStep: false });
  }

  undo() {
    const { state } = this.model;
    if (state.search) state.change({ search: "" });
    else if (state.zoom || state.function) state.change({ zoom: "", function: "", place: "" });
    else state.change(NO_FILTERS);
  }

  showTab(index) {
    if (this.tabs[index].hidden) return;
    this.tabs[index].click();
    $(["#flame", "#table-view tbody tr", "#source-view"][index])?.focus();
  }

  onKey(event) {
    const { state } = this.model;
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    const actions = {
      "/": () => $("#search").select(),
      "?": () => $("#help").showModal(),
      1: () => this.showTab(0),
      2: () => this.showTab(1),
      3: () => this.showTab(2),
      i: () => this.invert(),
      p: () => $("#frames").offsetParent && state.change({ frames: state.frames === "all" ? "readable" : "all", zoom: "" }),
      t: () => this.switchTheme(),
      escape: () => this.undo(),
    };
    const key = event.key?.toLowerCase();
    if (event.target.id === "search" && (key === "enter" || key === "escape")) {
      this.showTab(this.tabs.findIndex((tab) => tab.dataset.tab === this.tab));
    }
    if (!Object.hasOwn(actions, key) || (isTyping && key !== "escape") || event.ctrlKey || event.metaKey || event.altKey || $("#help").open) return;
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

  // A menu with one choice is no use, so it is hidden.
  fillMenu(key, choices, all) {
    const menu = $(`#${key}`);
    const options = [...(all ? [["", all]] : []), ...choices];
    const value = key === "event" ? this.model.event : this.model.state[key];
    if (!options.some(([each]) => String(each) === value)) options.push([value, "Several"]);
    fill(menu, options.map(([each, text]) => element("option", { value: each }, text))).value = value;
    menu.parentNode.hidden = choices.length < 2 && !this.model.state[key];
  }

  showFilters() {
    const { profile, state, lanes, events, event } = this.model;
    const processes = new Map(profile.lanes.filter((lane) => lane.event === event).map((lane) => [lane.pid, `${lane.process} ${lane.pid}`]));
    this.fillMenu("pid", [...processes], "All");
    this.fillMenu("threads", lanes.map((lane) => [lane.index, laneName(lane)]), "All");
    this.fillMenu("event", events.map((each) => [each, each]));
    Object.assign($("#from"), { value: state.from, placeholder: "0" });
    Object.assign($("#to"), { value: state.to, placeholder: profile.seconds.toFixed(3) });
    $("#range-fields").hidden = !profile.hasTimes;
    $("#clear").hidden = !FILTER_KEYS.some((key) => state[key]);
    $("#filters").hidden = Boolean(profile.comparison) || !$("#filters > :not([hidden])");
  }

  summary() {
    const { profile, selection, lanes, event, samples } = this.model;
    if (profile.comparison) return `${selection.map((side) => samplesText(side.samples)).join(" → ")}; a frame is as wide as the mean of its two shares`;
    const all = profile.lanes.reduce((sum, lane) => sum + (lane.event === event ? lane.samples : 0), 0);
    const time = lanes[0]?.isClock && selection[0].weight ? `, ${(selection[0].weight / 1e9).toFixed(2)} s of CPU time` : "";
    return `${all - samples > all * ROUNDING ? `${countText(samples)} of ` : ""}${samplesText(all)}${event ? ` of ${event}` : ""}${time}`;
  }

  update() {
    const { model } = this;
    const { state, profile, matches, selection } = model;
    document.documentElement.dataset.theme = this.theme;
    model.remember("filters", FILTER_KEYS, () => this.showFilters());
    fill($("#title"), showControls(profile.title));
    fill($("#summary"), this.summary());
    fill($("#matched"), matches && `${matches.samples.map((count, side) => shareText(count, selection[side].samples)).join(" → ")} of samples match`);
    for (const key of ["search", "frames", "split"]) if ($(`#${key}`).value !== state[key]) $(`#${key}`).value = state[key];
    $("#frames").parentNode.hidden = !profile.hasRuntimes || Boolean(profile.comparison);
    $("#split").parentNode.hidden = $("#frames").parentNode.hidden || this.tab !== "flame";
    $("#inverted").parentNode.hidden = this.tab !== "flame";
    $("#inverted").checked = Boolean(state.inverted);
    $("#reset-zoom").hidden = !state.zoom || this.tab !== "flame";
    for (const tab of this.tabs) {
      tab.setAttribute("aria-selected", tab.dataset.tab === this.tab);
      $(`#${tab.dataset.tab}-view`).hidden = tab.dataset.tab !== this.tab;
    }
  }
}
