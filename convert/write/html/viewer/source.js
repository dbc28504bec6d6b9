// The source around a line, with the samples of each line of that file.

const SOURCE_ROWS = 2000;

class SourceView {
  constructor(model) {
    this.model = model;
    this.view = $("#source-view");
  }

  // The line that was asked for, or else the hottest of the function, or of the profile.
  chooseSite() {
    const { state, profile, tallies } = this.model;
    const subject = state.item("function", profile.functions);
    const site = state.item("place", profile.sites);
    if (site?.line) return site;
    return profile.sites[(subject ? examineFunction(this.model, subject) : tallies[0]).lines[0]?.site];
  }

  row(number, text, line, isChosen) {
    const { samples } = this.model;
    const cell = (count) =>
      heatCell("td", count, samples, count > 0 && [element("span.wide", null, `${countText(count)}  `), shareText(count, samples).padStart(6)]);
    const mark = inferredBadge(isMostlyInferred(line?.approximate, line?.total));
    return element(
      `tr.${isChosen ? "chosen" : ""}`,
      null,
      [line?.self ?? 0, line?.total ?? 0].map(cell),
      element("td.number.faint", null, String(number)),
      element("td", null, text, mark),
    );
  }

  rows(site, source) {
    const lines = examineFile(this.model, site.file);
    const numbers = [...new Set([...(source?.lines.keys() ?? []), ...lines.keys()])].sort((a, b) => a - b);
    const at = Math.max(numbers.findIndex((number) => number >= site.line), 0);
    const near = numbers.slice(Math.max(at - SOURCE_ROWS / 2, 0), at + SOURCE_ROWS / 2);
    return near.map((number, i) => [
      source && number !== (near[i - 1] ?? 0) + 1 && element("tr.gap", null, element("td", { colspan: 4 }, "⋯")),
      this.row(number, source?.lines.get(number), lines.get(number), number === site.line),
    ]);
  }

  update() {
    const site = this.chooseSite();
    if (!site) {
      fill(this.view, element("p.empty", null, "No line is known here. Choose a function that has lines, in the flame graph or the table."));
      return;
    }
    const source = this.model.profile.sources.get(site.file);
    const headings = ["Self", "Total", "Line"].map((title) => element("th.number", null, title));
    fill(
      this.view,
      !source && element("p.faint", null, "The page does not have this file's source. jitstack convert --source-dir DIR adds it."),
      source?.isNewer && element("p.warning", null, "The file is newer than the recording, so its lines may have moved."),
      element("table.code", null, element("thead", null, element("tr", null, headings, element("th", null, site.file))), element("tbody", null, this.rows(site, source))),
    );
    const chosen = this.view.querySelector(".chosen");
    if (site !== this.site && chosen) this.view.scrollTop = chosen.offsetTop - this.view.clientHeight / 3;
    this.site = site;
  }
}
