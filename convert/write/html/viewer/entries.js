// The rows of the side panel: a figure, and what it is of.

const ENTRIES_SHOWN = 8;

function section(title, ...content) {
  return content.flat(Infinity).some(Boolean) && [element("h3", null, title), content];
}

// A row with `onclick` is a button. Each of `below` gets a line of its own.
function entry({ onclick, title = "", figure, name, amount, below = [] }) {
  return element(
    onclick ? "button.entry" : "div.entry",
    onclick ? { type: "button", title, onclick } : { title },
    figure,
    element("span.cut", null, name),
    amount && element("span.number.faint", null, amount),
    below.map((line) => line && element("div.below.cut.faint", null, line)),
  );
}

// A row whose figure is a count's share. The options are those of `entry` and `heatCell`.
function shareEntry(model, count, options) {
  const amount = !model.measure.isInSamples && model.measure.amountText(count, options.side);
  return entry({ figure: heatCell(model, "span", count, options), amount, ...options });
}

function sourceText(model, site, side) {
  const source = model.sourceOf(site.file, side);
  const text = !source?.isNewer && source?.lines.get(site.line)?.trim();
  return text && element("span.code", null, text);
}

// The parts of a function's row. `key` says whether its figure is of self or own time, if either.
function aboutFunction(model, subject, key, remark) {
  const name = [
    subject.shortName,
    remark && element("span.badge", null, remark),
    inferredBadge(key && isInferredIn(model.tallies, subject, key)),
  ];
  return { name, title: wholeName(subject), onclick: () => model.state.change({ function: subject.index, place: "" }) };
}

// The parts of a line's row.
function aboutLine(model, line, side, namesFunction) {
  const site = model.profile.sites[line.site];
  if (!site.line) return { side, below: [], ...aboutFunction(model, site.function) };
  const owner = namesFunction && element("span.faint", null, ` ${site.function.shortName}`);
  return {
    side,
    name: [placeText(fileName(site.file), site.line), inferredBadge(isMostlyInferred(line.approximate, line.samples)), owner],
    title: `${placeText(site.file, site.line)} in ${wholeName(site.function)}`,
    below: [sourceText(model, site, side)],
    onclick: () => model.state.change({ tab: "source", function: site.function.index, place: line.site }),
  };
}

function tierEntry(model, count, name, tiers, runtime) {
  const isManaged = runtime > KERNEL;
  const parts = isManaged && element("span.faint", null, ` ${partsText(tiers)}`);
  return shareEntry(model, count, {
    name: [name, parts],
    below: [isManaged && tiers && tierBar(tiers, model.profile.runtimes[runtime])],
  });
}
