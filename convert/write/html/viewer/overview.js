// What the side panel has while no function is chosen: where to start looking, and the profile's health.

const FIRST_ENTRIES_SHOWN = 5; // so that several lists are in view
const AGE_LIMITS = [
  [1, "1 s"],
  [10, "10 s"],
  [60, "1 min"],
  [600, "10 min"],
  [3600, "1 h"],
];

const largestBySelf = (rows) => rows.sort((a, b) => b.self - a.self);

function hottestLinesSection(model) {
  const { lines, ownLines } = model.tallies[0];
  const lineEntry = (line) => shareEntry(model, line.samples, aboutLine(model, line, 0, true));
  const title = ownLines.length ? "Your hottest lines, with libraries" : "Hottest lines";
  return section(title, shortList(lines, FIRST_ENTRIES_SHOWN, lineEntry), lines.length > 0 && ownRule(model.profile));
}

function causesTitle(measure, whose) {
  if (measure.hasWaits) return measure.key === "wall" ? `Where ${whose} runs and waits` : `Where ${whose} waits`;
  return measure.hasAges ? `What ${whose} keeps alive` : `Where ${whose} allocates`;
}

// One for the user's own lines, and one for the rest. What may be a leak comes first.
function causesSections(model) {
  const { profile, measure, tallies } = model;
  const details = examineCauses(model);
  const causeOf = (line) => details.get(lineKey(profile.sites[line.site]));
  const isGrowing = (line) => measure.hasAges && profile.hasTimes && keepsGrowing(causeOf(line), profile);
  const lines = [...tallies[0].lines].sort((a, b) => isGrowing(b) - isGrowing(a));
  const causeEntry = (line) => {
    const about = aboutLine(model, { ...line, approximate: 0 }, 0, true);
    const cause = causeOf(line);
    const age =
      measure.hasAges &&
      profile.hasTimes &&
      `${amountText(profile.duration - (profile.tick * cause.times) / line.samples, "nanoseconds")} old`;
    const remark = isGrowing(line) && element("span.warning", null, "keeps growing; ");
    const note = [
      age,
      partsText(
        [...cause.parts].map(([name, count]) => [shortenType(name), count]),
        3,
      ),
    ]
      .filter(Boolean)
      .join("; ");
    const mark = inferredBadge(isMostlyInferred(line.approximate, line.samples));
    return shareEntry(model, line.samples, { ...about, below: [...about.below, (mark || note) && [mark, remark, note]] });
  };
  const [own, others] = [true, false].map((isOwn) => lines.filter(({ site }) => Boolean(profile.sites[site].isOwn) === isOwn));
  return [
    section(causesTitle(measure, "your code"), shortList(own, FIRST_ENTRIES_SHOWN, causeEntry), own.length > 0 && ownRule(profile)),
    section(
      causesTitle(measure, own.length ? "other code" : "the code"),
      shortList(others, own.length ? 2 : FIRST_ENTRIES_SHOWN, causeEntry),
    ),
  ];
}

function ownRule(profile) {
  const parts = showControls(profile.ownRule).split(/(--\S+)/);
  return element(
    "p.faint.note",
    { id: "own-rule" },
    parts.map((part, i) => (i % 2 ? element("span.cut", null, part) : part)),
  );
}

// A row for each value of a trait that `describe` gives a name. A click shows only those samples.
function traitSection(model, title, key, describe) {
  const { profile, state, selection } = model;
  const rows = largestFirst(model.sumByTrait(key, selection[0].counts)).filter(([value]) => describe(value));
  const traitEntry = ([value, count]) => {
    const [filter, wanted] = [profile.labels.has(key) ? "label" : "only", `${key}:${value}`];
    const onclick = () => state.change({ [filter]: state[filter] === wanted ? "" : wanted });
    return shareEntry(model, count, { title: `${value}\nA click shows only these`.trim(), onclick, ...describe(value) });
  };
  return section(title, shortList(rows, key === "wait" ? Infinity : FIRST_ENTRIES_SHOWN, traitEntry));
}

function waitSections(model) {
  const { profile, state, measure, waitShades, tallies } = model;
  const kindOf = (wait) => shades[waitShades.get(wait)];
  const waitEntry = ({ thread, stack, start, end, count }) => {
    const { colour, name } = kindOf(model.traitsOf(stack).wait);
    const site = profile.sites[tallies[0].causes[stack]];
    const [from, to] = [Math.floor(start), Math.ceil(end)].map((ticks) => ticks / profile.ticksPerSecond);
    return entry({
      figure: element("span.number", null, measure.amountText(count)),
      name: [swatch(colour), name, site.line > 0 && ` at ${placeText(fileName(site.file), site.line)}`],
      below: [`${threadName(thread)}, from ${from.toFixed(3)} s`],
      title: "A click chooses its thread and its time",
      onclick: () => state.change({ threads: thread.key, from, to }),
    });
  };
  return [
    traitSection(model, "Kinds of time", "wait", (wait) => ({ name: [swatch(kindOf(wait).colour), kindOf(wait).name] })),
    profile.hasTimes && section("Longest waits", shortList(findWaits(model), FIRST_ENTRIES_SHOWN, waitEntry)),
  ];
}

function agesSection(model) {
  const { seconds, ticksPerSecond } = model.profile;
  const counts = new Float64Array(AGE_LIMITS.length + 1);
  for (const [lane, laneCounts] of model.chosenLanes) {
    laneCounts.forEach(
      (count, i) => (counts[AGE_LIMITS.filter(([limit]) => seconds - lane.times[i] / ticksPerSecond >= limit).length] += count),
    );
  }
  const ageEntry = (count, i) => {
    const [least, most] = [AGE_LIMITS[i - 1], AGE_LIMITS[i]];
    const [from, to] = [most, least].map((limit) => (limit?.[0] < seconds ? (seconds - limit[0]).toFixed(3) : ""));
    const name = !least ? `Under ${most[1]}` : most ? `${least[1]} to ${most[1]}` : `Over ${least[1]}`;
    return (
      count > 0 &&
      shareEntry(model, count, {
        name,
        title: "A click chooses the time when they were made",
        onclick: () => model.state.change({ from, to }),
      })
    );
  };
  return section("Age at the end", Array.from(counts, ageEntry).reverse());
}

function memorySections(model) {
  const objects = model.sumByTrait("type", model.objects.counts);
  const hasTypes = [...model.sumByTrait("type", model.selection[0].counts).keys()].some(Boolean);
  const describe = (type) => ({
    name: [shortenType(type) || "Not known", objects.has(type) && element("span.faint", null, ` ${objectsText(objects.get(type))}`)],
  });
  return [
    hasTypes && traitSection(model, "Types", "type", describe),
    model.measure.hasAges && model.profile.hasTimes && agesSection(model),
  ];
}

function profileSections(model) {
  const { profile, measure, tallies } = model;
  const { rows, runtimes } = tallies[0];
  const functionEntry = (row) => shareEntry(model, row.self, aboutFunction(model, row.function, "self", row.remark));
  const functions = (title, isListed) =>
    section(title, shortList(largestBySelf(rows.filter(isListed)), FIRST_ENTRIES_SHOWN, functionEntry));
  const byLabel = ([key, name]) =>
    traitSection(model, `By ${name}`, key, (value) => ({ name: value || element("span.faint", null, "None") }));
  const labels = [...profile.labels].slice(0, ENTRIES_SHOWN).map(byLabel);
  if (measure.hasWaits) return [causesSections(model), labels, waitSections(model)];
  if (measure.unit === "bytes")
    return [causesSections(model), labels, memorySections(model), functions("Functions that allocate, themselves", (row) => row.self)];
  const runtimeEntry = ({ self, name, tiers, runtime }) => tierEntry(model, self, name, tiers, runtime);
  return [
    hottestLinesSection(model),
    labels,
    traitSection(model, "What the runtime itself costs", "work", (work) => work && { name: capitalized(work) }),
    functions("Hottest functions, by self time", (row) => row.self),
    functions("Stuck in the interpreter, or compiled often", (row) => row.remark),
    profile.hasRuntimes && section("Runtimes and tiers", largestBySelf(runtimes.filter((row) => row.self)).map(runtimeEntry)),
  ];
}

function changesSection(model, title, key) {
  const changeEntry = ({ function: subject, [key]: change }) => {
    const line = hottestLine(model, subject, key);
    const site = line && model.profile.sites[line.site];
    return entry({
      ...aboutFunction(model, subject, key),
      figure: changeCell("span", change),
      below: [line && [`${placeText(fileName(site.file), site.line)} `, sourceText(model, site, line.side)]],
      onclick: () => model.state.change({ function: subject.index, place: line ? line.site : "" }),
    });
  };
  const real = realChanges(model, key);
  const lists = [real.filter((row) => row[key].growth > 0), real.filter((row) => row[key].growth < 0).reverse()];
  return section(
    title,
    lists.map((rows) => shortList(rows, FIRST_ENTRIES_SHOWN, changeEntry)),
    !real.length && element("p", null, "No function changed beyond noise."),
  );
}

function comparisonSections(model) {
  const { profile, measure, tallies } = model;
  const hasOwn = profile.hasRuntimes && tallies.some((side) => side.rows.some((row) => row.own));
  const unit = measure.comparison.isAbsolute ? "the total before" : "each profile";
  const link = ({ key, comparison }) =>
    element("button.more", { type: "button", onclick: () => model.state.change({ event: key }) }, comparison.totals);
  return [
    section(
      "Totals",
      model.measures.map((each) => element("p", null, each === measure ? element("b", null, each.comparison.totals) : link(each))),
      element("p.faint.note", null, `Figures are in percent of ${unit}. A frame is as wide as its two figures together.`),
    ),
    hasOwn && [changesSection(model, "Your functions, with their libraries", "own"), ownRule(profile)],
    changesSection(model, measure.isInSamples ? "By self time" : "All functions, by themselves", "self"),
  ];
}

function healthSection({ inputs }) {
  const describe = ({ name, health, warnings }) => [
    inputs.length > 1 && element("p", null, element("b", null, name)),
    health.map((line) => element(/approximate|truncated/.test(line) ? "p.warning" : "p", null, capitalized(line))),
    shortList(warnings.slice(1), ENTRIES_SHOWN, (line) => element("p.warning", null, `Warning: ${line}`)),
  ];
  return element("div", { id: "health" }, section("Health", inputs.map(describe)));
}

const overview = (model) => [
  model.profile.isComparison ? comparisonSections(model) : profileSections(model),
  healthSection(model.profile),
];
