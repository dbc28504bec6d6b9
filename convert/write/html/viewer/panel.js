// The side panel: one function in detail, or else the overview.

class Panel {
  constructor(model) {
    this.model = model;
  }

  update() {
    const { model } = this;
    const content = model.remember("panel", ["function", "frames", ...FILTER_KEYS], () => {
      const subject = model.state.item("function", model.profile.functions);
      return subject ? this.describeFunction(subject) : overview(model);
    });
    if (content === this.content) return;
    const hadFocus = $("#panel").contains(document.activeElement);
    fill($("#panel"), (this.content = content)).scrollTop = 0;
    if (hadFocus) $("#panel button")?.focus({ preventScroll: true });
  }

  // With many frames the panel is filled later, which is too late for this.
  showHealth() {
    this.model.state.change({ function: "", place: "" });
    this.update();
    $("#health").scrollIntoView();
  }

  changes(subject) {
    const row = compareRows(this.model).find((each) => each.function === subject);
    const kinds = row ? Object.entries(TIME_KINDS).filter(([key]) => key !== "own" || row.own.percents.some(Boolean)) : [];
    return section(
      "Change",
      kinds.map(([key, { title, meaning }]) =>
        element("p", { title: meaning }, element("b", null, `${title} `), changeText(row[key])),
      ),
    );
  }

  figures(subject, details) {
    const { model } = this;
    const { profile, measure } = model;
    const { self, own, total, tiers, remark } = model.tallies[0].rows[subject.index];
    return section(
      measure.isInSamples ? "Time" : measure.title,
      tierEntry(model, self, "Self", tiers, subject.runtime),
      own > 0 &&
        shareEntry(model, own, {
          title: TIME_KINDS.own.meaning,
          name: ["Own", element("span.faint", null, " with the libraries that it calls")],
        }),
      tierEntry(model, total, "Total", details.tiers, subject.runtime),
      remark === "interpreted" && element("p.warning", null, "It is hot, and mostly runs in the interpreter."),
      subject.versions > 1 &&
        element(
          subject.versions < profile.notable.versions ? "p.faint" : "p.warning",
          null,
          `Samples fell in ${subject.versions} compiled versions of it.`,
        ),
      details.approximate > 0 && element("p.warning", null, `In ${measure.text(details.approximate)} its name or line is inferred.`),
    );
  }

  describeFunction(subject) {
    const { model } = this;
    const { profile, state } = model;
    const { side, lines, callers, callees, ...details } = examineFunction(model, subject);
    const whole = model.tallies[side].rows[subject.index].total;
    const functionList = (counts) =>
      shortList(largestFirst(counts), 2 * ENTRIES_SHOWN, ([other, count]) =>
        shareEntry(model, count, { side, whole, ...aboutFunction(model, other) }),
      );
    const close = element(
      "button",
      { type: "button", "aria-label": "Back to the overview", onclick: () => state.change({ function: "", place: "" }) },
      "×",
    );
    const when = profile.isComparison ? `, ${SIDE_NAMES[side]}` : "";
    return [
      element("div.top", null, element("h2", null, subject.name, element("span.faint", null, subject.signature)), close),
      [subject.origin, subject.loadedFrom].map((text) => text && element("p.faint", null, text)),
      profile.isComparison ? this.changes(subject) : this.figures(subject, details),
      section(
        `Lines, with all that they call${when}`,
        shortList(lines, ENTRIES_SHOWN, (line) => shareEntry(model, line.samples, aboutLine(model, line, side, false))),
      ),
      section(`Callers${when}, as shares of its total`, functionList(callers)),
      section(`Callees${when}, as shares of its total`, functionList(callees)),
    ];
  }
}
