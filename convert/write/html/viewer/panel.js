// The side panel: one function in detail, or else where to start looking, and the profile's health.

const ENTRIES_SHOWN = 8;

function section(title, ...content) {
  return content.flat(Infinity).some(Boolean) && [element("h3", null, title), content];
}

class Panel {
  constructor(model) {
    this.model = model;
  }

  update() {
    const { model } = this;
    const content = model.remember("panel", ["function", "frames", ...FILTER_KEYS], () => {
      const subject = model.state.item("function", model.profile.functions);
      return subject ? this.describeFunction(subject) : this.overview();
    });
    if (content === this.content) return;
    const hadFocus = $("#panel").contains(document.activeElement);
    fill($("#panel"), (this.content = content)).scrollTop = 0;
    if (hadFocus) $("#panel button")?.focus({ preventScroll: true });
  }

  // `key` says whether the figure is of self or own time, if either.
  functionEntry(subject, figure, key, remark) {
    const onclick = () => this.model.state.change({ function: subject.index, place: "" });
    const mark = inferredBadge(key && isInferredIn(this.model.tallies, subject, key));
    const name = element("span.cut", null, subject.shortName, remark && element("span.badge", null, remark), mark);
    return element("button.entry", { type: "button", title: subject.name + subject.signature, onclick }, figure, name);
  }

  functionList(counts, whole) {
    const all = largestFirst(counts);
    const entries = all.slice(0, 2 * ENTRIES_SHOWN).map(([subject, samples]) => this.functionEntry(subject, heatCell("span", samples, whole)));
    return [entries, all.length > entries.length && element("p.faint", null, `and ${countText(all.length - entries.length)} more`)];
  }

  lineList(lines, namesFunction) {
    const { profile, state, samples } = this.model;
    return lines.slice(0, ENTRIES_SHOWN).map((line) => {
      const site = profile.sites[line.site];
      const source = profile.sources.get(site.file);
      const text = !source?.isNewer && source?.lines.get(site.line)?.trim();
      const onclick = () => state.change({ tab: "source", function: site.function.index, place: line.site });
      const name = namesFunction && element("span.faint", null, ` ${site.function.shortName.replace(/^(\(anonymous\)) .*/, "$1")}`);
      return element(
        "button.entry",
        { type: "button", title: placeText(site.file, site.line), onclick },
        heatCell("span", line.samples, samples),
        element("span.cut", null, placeText(fileName(site.file), site.line), inferredBadge(isMostlyInferred(line.approximate, line.samples)), name),
        text && element("span.below.cut.code.faint", null, text),
      );
    });
  }

  tierEntry(figure, title, tiers, runtime) {
    const isManaged = runtime > KERNEL;
    return element(
      "div.entry",
      null,
      figure,
      element("span", null, title, isManaged && element("span.faint", null, ` ${tiersText(tiers)}`)),
      isManaged && element("div.below", null, tierBar(tiers, this.model.profile.runtimes[runtime])),
    );
  }

  health() {
    const { inputs } = this.model.profile;
    const describe = ({ name, health, warnings }) => [
      inputs.length > 1 && element("p", null, element("b", null, name)),
      health.map((line) => element(/approximate|truncated/.test(line) ? "p.warning" : "p", null, line[0].toUpperCase() + line.slice(1))),
      warnings.slice(1, 1 + ENTRIES_SHOWN).map((line) => element("p.warning", null, `Warning: ${line}`)),
    ];
    return element("div", { id: "health" }, section("Health", inputs.map(describe)));
  }

  changes(title, key) {
    const real = compareRows(this.model).filter((row) => row[key].isReal).sort((a, b) => b[key].growth - a[key].growth);
    const shown = real.filter((_, i) => i < ENTRIES_SHOWN || i >= real.length - ENTRIES_SHOWN);
    const entries = shown.map((row) => this.functionEntry(row.function, changeCell("span", row[key]), key));
    return section(title, entries, !real.length && element("p", null, "Nothing changed beyond noise."));
  }

  overview() {
    const { profile, tallies, samples } = this.model;
    const { rows, runtimes, lines, ownLines } = tallies[0];
    if (profile.comparison) {
      const hasOwn = profile.hasRuntimes && tallies.some((side) => side.rows.some((row) => row.own));
      return [hasOwn && this.changes("Your functions, with what they call", "own"), this.changes("By self time", "self"), this.health()];
    }
    const bySelf = (list) => list.sort((a, b) => b.self - a.self);
    const entry = (row) => this.functionEntry(row.function, heatCell("span", row.self, samples), "self", row.remark);
    const runtimeEntry = ({ self, name, tiers, runtime }) => this.tierEntry(heatCell("span", self, samples), name, tiers, runtime);
    return [
      section(ownLines.length ? "Your hottest lines, with libraries" : "Hottest lines", this.lineList(lines.slice(0, 5), true)),
      section("Hottest functions, by self time", bySelf(rows.filter((row) => row.self)).slice(0, 5).map(entry)),
      section("Stuck in the interpreter, or compiled often", bySelf(rows.filter((row) => row.remark)).slice(0, ENTRIES_SHOWN).map(entry)),
      profile.hasRuntimes && section("Runtimes and tiers", bySelf(runtimes.filter((row) => row.self)).map(runtimeEntry)),
      this.health(),
    ];
  }

  figures(subject, details) {
    const { profile, tallies, samples } = this.model;
    if (profile.comparison) {
      const row = compareRows(this.model).find((each) => each.function === subject);
      return row && section("Change", ["self", "total"].map((key) => element("p", null, element("b", null, `${key === "self" ? "Self" : "Total"} `), changeText(row[key]))));
    }
    const { self, total, tiers, remark } = tallies[0].rows[subject.index];
    const entry = (count, title, parts) => this.tierEntry(heatCell("span", count, samples, shareText(count, samples)), title, parts, subject.runtime);
    return section(
      "Time",
      entry(self, "Self", tiers),
      entry(total, "Total", details.tiers),
      remark === "interpreted" && element("p.warning", null, "It is hot, and mostly runs in the interpreter."),
      subject.versions > 1 && element(subject.versions < profile.notable.versions ? "p.faint" : "p.warning", null, `Samples fell in ${subject.versions} compiled versions of it.`),
      details.approximate > 0 && element("p.warning", null, `In ${samplesText(details.approximate)} its name or line is inferred.`),
    );
  }

  describeFunction(subject) {
    const { profile, state, tallies } = this.model;
    const details = examineFunction(this.model, subject);
    const { total } = tallies.at(-1).rows[subject.index];
    const close = element("button", { type: "button", "aria-label": "Back to the overview", onclick: () => state.change({ function: "", place: "" }) }, "×");
    const when = profile.comparison ? ", after" : ", as shares of its total";
    return [
      element("div.top", null, element("h2", null, subject.name, element("span.faint", null, subject.signature)), close),
      element("p.faint", null, subject.origin),
      this.figures(subject, details),
      !profile.comparison && section("Lines, with all that they call", this.lineList(details.lines, false)),
      section(`Callers${when}`, this.functionList(details.callers, total)),
      section(`Callees${when}`, this.functionList(details.callees, total)),
    ];
  }
}
