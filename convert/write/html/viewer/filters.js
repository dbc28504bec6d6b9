// The bar of filters, and the summary of what passes them.

const NO_FILTERS = { pid: "", threads: "", only: "", label: "", from: "", to: "" };
const TRAIT_TITLES = { wait: "Kind", work: "Work", type: "Type" };

// A menu with one choice is no use, so it is hidden.
function fillMenu(key, value, choices, all) {
  const menu = $(`#${key}`);
  const options = [...(all ? [["", all]] : []), ...choices];
  if (!options.some(([each]) => String(each) === value)) options.push([value, value.includes(",") ? "Several" : "None that is here"]);
  fill(
    menu,
    options.map(([each, text]) => element("option", { value: each }, text)),
  ).value = value;
  menu.parentNode.hidden = choices.length < 2 && !(all && value);
}

function threadChoices(row) {
  if (!row.members) return [[row.key, row.name]];
  return [[row.key, `${row.name} ×${row.members.length}`], ...row.members.map(({ key, name }) => [key, `\u2003${name}`])];
}

function rangeFault({ state, profile }) {
  const [from, to] = state.range() ?? [0, Infinity];
  if (from >= to) return "The range is empty: its end must come after its start.";
  return from > profile.seconds ? `The range is empty: the profile ends at ${profile.seconds.toFixed(3)} s.` : "";
}

function showRangeFields(model) {
  const { profile, state } = model;
  Object.assign($("#from"), { value: state.from, placeholder: "0" });
  Object.assign($("#to"), { value: state.to, placeholder: profile.seconds.toFixed(3) });
  $("#range-fields").hidden = !profile.hasTimes;
  const fault = rangeFault(model);
  const clockRange =
    profile.startedAt &&
    state
      .range()
      ?.map((time) => clockText(profile, Math.min(time, profile.seconds), 3))
      .join("–");
  fill($("#range-note"), fault || clockRange).className = fault ? "warning" : "faint";
  $("#range-note").hidden = !fault && !clockRange;
  $("#clock").parentNode.hidden = !profile.startedAt || !profile.hasTimes;
}

function showFilters(model) {
  const { profile, state, measure, measures } = model;
  fillMenu(
    "event",
    measure.key,
    measures.map(({ key, title }) => [key, title]),
  );
  const processes = new Map(measure.lanes.map((lane) => [lane.pid, `${lane.process} ${lane.pid}`]));
  fillMenu("pid", state.pid, profile.isComparison ? [] : [...processes], "All");
  fillMenu("threads", state.threads, profile.isComparison ? [] : laneRows(model).flatMap(threadChoices), "All");
  showRangeFields(model);
  const idle = measure.sumOfLanes("idleSamples");
  fill($("#idle-time"), idle > 0 && measure.text(idle)).parentNode.hidden = !idle || profile.isComparison;
  for (const key of ["only", "label"]) {
    const [trait, value] = state.trait(key) ?? [];
    const title = profile.labels.get(trait) ?? TRAIT_TITLES[trait];
    fill($(`#${key}`), `${title}: ${value || (trait === "wait" ? "running" : "none")} ×`).hidden = !trait;
  }
  $("#clear").hidden = !Object.keys(NO_FILTERS).some((key) => state[key]);
  $("#filters").hidden = !$("#filters > :not([hidden])");
}

function amountSummary(model, all) {
  const { profile, state, measure, samples } = model;
  const amount = `${all - samples > all * ROUNDING ? `${measure.amountText(samples)} of ` : ""}${measure.amountText(all)} of ${measure.noun}`;
  if (measure.unit !== "bytes") return amount;
  const [from, to] = state.range() ?? [0, Infinity];
  const seconds = Math.min(to, profile.seconds) - from;
  const rate = !measure.hasAges && profile.hasTimes && seconds > 0 && `${measure.amountText(samples / seconds)}/s`;
  return [amount, model.objects.samples > 0 && objectsText(model.objects.samples), rate].filter(Boolean).join(", ");
}

function summaryText(model) {
  const { profile, measure, samples } = model;
  if (profile.isComparison) return measure.comparison.totals;
  const all = measure.sumOfLanes("samples") - (model.showsIdle ? 0 : measure.sumOfLanes("idleSamples"));
  if (!measure.isInSamples) return amountSummary(model, all);
  const time = measure.hasAmounts && samples ? `, ${((samples * measure.meanWeights[0]) / 1e9).toFixed(2)} s of CPU time` : "";
  return `${all - samples > all * ROUNDING ? `${countText(samples)} of ` : ""}${samplesText(all)}${measure.name ? ` of ${measure.name}` : ""}${time}`;
}
