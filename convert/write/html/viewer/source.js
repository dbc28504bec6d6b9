// The source around a line, with the samples of each line of that file.

const SOURCE_ROWS = 2000;

class SourceView {
  constructor(model) {
    this.model = model;
    this.view = $("#source-view");
  }

  // The line that was asked for, or else the hottest of the function, or of the profile, or of what grew most.
  chooseSite() {
    const { model } = this;
    const { state, profile, tallies } = model;
    const subject = state.item("function", profile.functions);
    const site = state.item("place", profile.sites);
    if (site?.line) return site;
    if (subject) return profile.sites[examineFunction(model, subject).lines[0]?.site];
    const grown =
      profile.isComparison &&
      ["own", "self"].flatMap((key) =>
        realChanges(model, key)
          .slice(0, 1)
          .filter((row) => row[key].growth > 0)
          .map((row) => hottestLine(model, row.function, key)),
      );
    return profile.sites[((grown && grown.find(Boolean)) || tallies.at(-1).lines.find((line) => profile.sites[line.site].line))?.site];
  }

  // Each has a heading, and the side and the kind of time that it shows.
  columns(side) {
    const { isComparison } = this.model.profile;
    const columns = Object.entries(TIME_KINDS).map(([key, { title, meaning }]) => ({
      key,
      side,
      meaning,
      title: isComparison ? `${title} ${SIDE_NAMES[side]}` : title,
    }));
    const before = {
      key: "total",
      side: 0,
      title: "Total before",
      meaning: "Of the line with this number, which may have been another",
    };
    return side ? [before, ...columns] : columns;
  }

  // A line may hold several functions, and the panel gives the part of one.
  functionsPart(site, side, line) {
    const part = examineFunction(this.model, site.function, side).lines.find(
      (each) => this.model.profile.sites[each.site].line === site.line,
    );
    const isPart = part && line.total - part.samples > line.total * ROUNDING;
    return isPart && element("span.badge", null, `${shareText(part.samples, this.model.wholeOf(side))} in ${site.function.shortName}`);
  }

  rows(site, side, source, columns) {
    const { model } = this;
    const sides = model.profile.inputs.map((_, each) => examineFile(model, site.file, each));
    const numbers = [...new Set([...(source?.lines.keys() ?? []), ...sides[side].keys()])].sort((a, b) => a - b);
    const at = Math.max(
      numbers.findIndex((number) => number >= site.line),
      0,
    );
    const near = numbers.slice(Math.max(at - SOURCE_ROWS / 2, 0), at + SOURCE_ROWS / 2);
    return near.map((number, i) => {
      const [line, isChosen] = [sides[side].get(number), number === site.line];
      const marks = line && [
        inferredBadge(isMostlyInferred(line.approximate, line.total)),
        isChosen && this.functionsPart(site, side, line),
      ];
      return [
        source && number !== (near[i - 1] ?? 0) + 1 && element("tr.gap", null, element("td", { colspan: columns.length + 2 }, "⋯")),
        element(
          `tr.${isChosen ? "chosen" : ""}`,
          null,
          columns.map((column) =>
            heatCell(model, "td", sides[column.side].get(number)?.[column.key] ?? 0, {
              side: column.side,
              hasAmount: sides.length === 1,
            }),
          ),
          element("td.number.faint", null, String(number)),
          element("td", null, source?.lines.get(number), marks),
        ),
      ];
    });
  }

  update() {
    const { model } = this;
    const site = this.chooseSite();
    if (!site) {
      fill(
        this.view,
        element("p.empty", null, "No line is known here. Choose a function that has lines, in the flame graph or the table."),
      );
      return;
    }
    const side = sideWith(model, site.function);
    const source = model.sourceOf(site.file, side);
    const columns = this.columns(side);
    const headings = [...columns, { title: "Line" }].map(({ title, meaning = "" }) => element("th.number", { title: meaning }, title));
    const isGone = model.profile.isComparison && !side;
    const absence = isGone
      ? "The later profile does not have this function, so its source is not shown."
      : "The page does not have this file's source. The option --source-dir DIR adds it.";
    fill(
      this.view,
      !source && element("p.faint", null, absence),
      source?.isNewer && element("p.warning", null, "The file is newer than the recording, so its lines may have moved."),
      element(
        "table.code",
        null,
        element("thead", null, element("tr", null, headings, element("th", null, site.file))),
        element("tbody", null, this.rows(site, side, source, columns)),
      ),
    );
    const chosen = this.view.querySelector(".chosen");
    if (site !== this.site && chosen) this.view.scrollTop = chosen.offsetTop - this.view.clientHeight / 3;
    this.site = site;
  }
}
