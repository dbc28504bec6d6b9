// Counting by function and by line. Self, total and own time are as tally.h defines them, and
// test_one_analysis.py holds the two to the same figures.

// Native code with debug information is the user's own only where no managed code of theirs calls it.
const ownRank = (site) => (!site.isOwn ? 0 : site.function.runtime === NATIVE ? 1 : 2);

function countSites(model, counts) {
  const { profile, siteFunctions } = model;
  const { count, starts, sites } = model.stacks;
  const [self, own, innermost] = [0, 1, 2].map(() => new Float64Array(profile.sites.length));
  const total = new Float64Array(profile.functions.length);
  const stamps = new Int32Array(total.length).fill(-1);
  const ranks = Uint8Array.from(profile.sites, ownRank);
  const hasLine = Uint8Array.from(profile.sites, (site) => site.line > 0);
  for (let s = 0; s < count; s++) {
    if (!counts[s]) continue;
    let ownSite = -1;
    let bestRank = 1;
    let lineSite = -1;
    for (let i = starts[s]; i < starts[s + 1]; i++) {
      const site = sites[i];
      if (stamps[siteFunctions[site]] !== s) total[siteFunctions[site]] += counts[s];
      stamps[siteFunctions[site]] = s;
      if (hasLine[site]) lineSite = site;
      if (ranks[site] < bestRank) continue;
      ownSite = site;
      bestRank = ranks[site];
    }
    self[sites[starts[s + 1] - 1]] += counts[s];
    if (ownSite >= 0) own[ownSite] += counts[s];
    if (lineSite >= 0) innermost[lineSite] += counts[s];
  }
  return { self, own, innermost, total };
}

// Lines with their samples, the largest first. Each is named by its hottest site.
function rankLines(profile, bySite) {
  const lines = new Map();
  profile.sites.forEach((site, index) => {
    if (!bySite[index] || !site.line) return;
    const key = placeText(site.file, site.line);
    const line = lines.get(key) ?? { site: index, samples: 0, approximate: 0 };
    if (bySite[index] > bySite[line.site]) line.site = index;
    line.samples += bySite[index];
    if (site.isApproximate) line.approximate += bySite[index];
    lines.set(key, line);
  });
  return [...lines.values()].sort((a, b) => b.samples - a.samples);
}

function tally(model, { counts, samples }) {
  const { profile } = model;
  const bySite = countSites(model, counts);
  const rows = profile.functions.map((each) => ({ function: each, self: 0, own: 0, total: bySite.total[each.index], approximate: { self: 0, own: 0 } }));
  const runtimes = profile.runtimes.map((each, runtime) => ({ ...each, runtime, self: 0 }));
  profile.sites.forEach((site, index) => {
    rows[site.function.index].own += bySite.own[index];
    if (site.isApproximate) for (const key of ["self", "own"]) rows[site.function.index].approximate[key] += bySite[key][index];
    runtimes[site.function.runtime].compiles ||= site.kind === COMPILED && site.line > 0;
    if (!bySite.self[index]) return;
    for (const row of [rows[site.function.index], runtimes[site.function.runtime]]) {
      row.self += bySite.self[index];
      addTo((row.tiers ??= new Map()), site.tier, bySite.self[index]);
    }
  });
  for (const row of rows) row.remark = remarkOn(row, samples, runtimes[row.function.runtime], profile.notable);
  const ownLines = rankLines(profile, bySite.own);
  return { rows, runtimes, ownLines, lines: ownLines.length ? ownLines : rankLines(profile, bySite.innermost) };
}

const isMostlyInferred = (approximate, samples) => approximate * 2 > samples;
// Whether that holds for a function's self or own time, in any of the tallies.
const isInferredIn = (tallies, subject, key) => tallies.some(({ rows }) => isMostlyInferred(rows[subject.index].approximate[key], rows[subject.index][key]));

function remarkOn(row, samples, runtime, notable) {
  const interpreted = row.tiers?.get("interpreted") ?? 0;
  const isHot = Math.round(interpreted) >= notable.samples && interpreted * 100 >= samples * notable.percent;
  const isInterpreted = runtime.entersCodeThroughInterpreter ? runtime.compiles && interpreted > 0.9 * row.self : interpreted * 2 > row.self;
  if (isHot && isInterpreted) return "interpreted";
  return row.total && row.function.versions >= notable.versions ? `compiled ${row.function.versions}×` : "";
}

// Samples by a small number, such as a function's index. A stack counts once for each, however often it recurs.
class StackCounter {
  constructor(size) {
    this.samples = new Float64Array(size);
    this.stamps = new Int32Array(size).fill(-1);
  }

  // Tells whether it counted.
  add(key, stack, samples) {
    if (this.stamps[key] === stack) return false;
    this.stamps[key] = stack;
    this.samples[key] += samples;
    return true;
  }

  toMap(things) {
    const map = new Map();
    for (let key = 0; key < things.length; key++) if (this.samples[key]) map.set(things[key], this.samples[key]);
    return map;
  }
}

// Numbers the distinct keys of the sought sites, from 0. Other sites get -1.
function numberSites(profile, isSought, keyOf) {
  const numbers = new Map();
  const ofSite = new Int32Array(profile.sites.length).fill(-1);
  profile.sites.forEach((site, index) => {
    if (!isSought(site)) return;
    if (!numbers.has(keyOf(site))) numbers.set(keyOf(site), numbers.size);
    ofSite[index] = numbers.get(keyOf(site));
  });
  return { ofSite, keys: [...numbers.keys()], counter: new StackCounter(numbers.size) };
}

// The first frame from there on whose site has a number. It passes millions at each click, and is kept apart from the
// visits so that the engine optimises it once.
function findFrame(sites, ofSite, from, end) {
  let i = from;
  while (i < end && ofSite[sites[i]] < 0) i++;
  return i;
}

// Calls `visit(stack, samples, site, caller, callee)` for each frame whose site has a number. Callers and callees are
// sites too, or -1.
function eachFrame(model, { ofSite }, visit) {
  const { count, starts, sites } = model.stacks;
  const { counts } = model.selection.at(-1);
  const end = starts[count];
  let s = 0;
  for (let i = findFrame(sites, ofSite, 0, end); i < end; i = findFrame(sites, ofSite, i + 1, end)) {
    while (starts[s + 1] <= i) s++;
    if (counts[s]) visit(s, counts[s], sites[i], i > starts[s] ? sites[i - 1] : -1, i + 1 < starts[s + 1] ? sites[i + 1] : -1);
  }
}

function examineFunction(model, subject) {
  const { profile, siteFunctions } = model;
  const [callers, callees, approximate] = [profile.functions.length, profile.functions.length, 1].map((size) => new StackCounter(size));
  const [tiers, lines] = ["tier", "line"].map((key) => numberSites(profile, (site) => site.function === subject, (site) => site[key]));
  const bySite = new Float64Array(profile.sites.length);
  eachFrame(model, lines, (stack, samples, site, caller, callee) => {
    if (caller >= 0) callers.add(siteFunctions[caller], stack, samples);
    if (callee >= 0) callees.add(siteFunctions[callee], stack, samples);
    tiers.counter.add(tiers.ofSite[site], stack, samples);
    if (lines.counter.add(lines.ofSite[site], stack, samples)) bySite[site] += samples;
    if (profile.sites[site].isApproximate) approximate.add(0, stack, samples);
  });
  return {
    callers: callers.toMap(profile.functions),
    callees: callees.toMap(profile.functions),
    tiers: tiers.counter.toMap(tiers.keys),
    approximate: approximate.samples[0],
    lines: rankLines(profile, bySite),
  };
}

// By the line's number.
function examineFile(model, file) {
  const numbering = numberSites(model.profile, (site) => site.file === file && site.line > 0, (site) => site.line);
  const lines = numbering.keys.map(() => ({ self: 0, total: 0, approximate: 0 }));
  eachFrame(model, numbering, (stack, samples, site, caller, callee) => {
    const line = lines[numbering.ofSite[site]];
    if (callee < 0) line.self += samples;
    if (!numbering.counter.add(numbering.ofSite[site], stack, samples)) return;
    line.total += samples;
    if (model.profile.sites[site].isApproximate) line.approximate += samples;
  });
  return new Map(lines.map((line, i) => [numbering.keys[i], line]).filter(([, line]) => line.total));
}
