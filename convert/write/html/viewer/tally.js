// Counting by function and by line. Self, total and own time are as tally.h defines them, and
// test_one_analysis.py holds the two to the same figures.

const SIDE_NAMES = ["before", "after"];
const TIME_KINDS = {
  self: { title: "Self", meaning: "In this code itself" },
  own: { title: "Own", meaning: "In this code, and in the libraries and native code that it calls" },
  total: { title: "Total", meaning: "In this code, and in all that it calls" },
};

// Native code with debug information is the user's own only where no managed code of theirs calls it.
const ownRank = (site) => (!site.isOwn ? 0 : site.function.runtime === NATIVE ? 1 : 2);

// The place of the innermost frame that is the user's own, or -1.
function findOwnFrame(sites, ranks, start, end) {
  let found = -1;
  for (let i = end - 1; i >= start; i--) {
    if (ranks[sites[i]] === 2) return i;
    if (ranks[sites[i]] && found < 0) found = i;
  }
  return found;
}

function countSites(model, counts) {
  const { profile, siteFunctions } = model;
  const { count, starts, sites } = model.stacks;
  const [self, own, innermost] = [0, 1, 2].map(() => new Float64Array(profile.sites.length));
  const ownOfStack = new Int32Array(count).fill(-1);
  const total = new Float64Array(profile.functions.length);
  const stamps = new Int32Array(total.length).fill(-1);
  const ranks = Uint8Array.from(profile.sites, ownRank);
  const hasLine = Uint8Array.from(profile.sites, (site) => site.line > 0);
  for (let s = 0; s < count; s++) {
    if (!counts[s]) continue;
    const ownSite = sites[findOwnFrame(sites, ranks, starts[s], starts[s + 1])] ?? -1;
    let lineSite = -1;
    for (let i = starts[s]; i < starts[s + 1]; i++) {
      const site = sites[i];
      if (stamps[siteFunctions[site]] !== s) total[siteFunctions[site]] += counts[s];
      stamps[siteFunctions[site]] = s;
      if (hasLine[site]) lineSite = site;
    }
    self[sites[starts[s + 1] - 1]] += counts[s];
    if (ownSite >= 0) own[ownSite] += counts[s];
    if (lineSite >= 0) innermost[lineSite] += counts[s];
    ownOfStack[s] = ownSite;
  }
  return { self, own, innermost, total, ownOfStack };
}

const lineKey = (site) => (site.line ? placeText(site.file, site.line) : site.function);

// Lines with their samples, the largest first. Each is named by its hottest site. With `hasFunctions`, a function that has no line
// counts as one.
function rankLines(profile, bySite, sites = profile.sites.keys(), hasFunctions = false) {
  const lines = new Map();
  for (const index of sites) {
    const site = profile.sites[index];
    if (!bySite[index] || !(site.line || hasFunctions)) continue;
    const key = lineKey(site);
    const line = lines.get(key) ?? { site: index, samples: 0, approximate: 0 };
    if (bySite[index] > bySite[line.site]) line.site = index;
    line.samples += bySite[index];
    if (site.isApproximate) line.approximate += bySite[index];
    lines.set(key, line);
  }
  return [...lines.values()].sort((a, b) => b.samples - a.samples);
}

function tally(model, { counts, samples }) {
  const { profile } = model;
  const bySite = countSites(model, counts);
  const rows = profile.functions.map((each) => ({
    function: each,
    self: 0,
    own: 0,
    total: bySite.total[each.index],
    approximate: { self: 0, own: 0 },
  }));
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
  for (const row of rows)
    row.remark = model.measure.isInSamples ? remarkOn(row, samples, runtimes[row.function.runtime], profile.notable) : "";
  const ownLines = rankLines(profile, bySite.own);
  if (model.measure.isInSamples)
    return { rows, runtimes, bySite, ownLines, lines: ownLines.length ? ownLines : rankLines(profile, bySite.innermost) };
  const { causes, bySite: blamed } = findCauses(model, counts, bySite.ownOfStack);
  return { rows, runtimes, bySite, ownLines, lines: rankLines(profile, blamed, profile.sites.keys(), true), causes };
}

// The site that answers for each stack's waits or allocations: the user's own, or else a library's, as in causes.c. And the counts of those sites.
function findCauses({ profile, stacks: { starts, sites } }, counts, ownOfStack) {
  const ranks = Uint8Array.from(profile.sites, (site) => site.blameRank ?? 0);
  const bySite = new Float64Array(profile.sites.length);
  const causes = ownOfStack.map((own, s) => {
    if (!counts[s]) return -1;
    let best = own < 0 ? sites[starts[s]] : own;
    for (let i = starts[s]; own < 0 && i < starts[s + 1]; i++) if (ranks[sites[i]] >= ranks[best]) best = sites[i];
    bySite[best] += counts[s];
    return best;
  });
  return { causes, bySite };
}

// For each line that answers for waits or allocations, by its key: its counts by the kind of wait or the type, and when its
// samples were taken, in ticks.
function examineCauses(model) {
  const { profile, measure, tallies } = model;
  const lines = new Map();
  const ofSite = profile.sites.map(() => null);
  const lineOf = (site) => {
    const key = lineKey(profile.sites[site]);
    if (!lines.has(key)) lines.set(key, { parts: new Map(), times: 0, first: Infinity, last: 0, moments: 0 });
    return lines.get(key);
  };
  for (const [lane, counts] of model.chosenLanes) {
    lane.stacks.forEach((stack, i) => {
      if (!counts[i]) return;
      const site = tallies[0].causes[stack];
      const line = (ofSite[site] ??= lineOf(site));
      const [{ wait, type }, time] = [model.traitsOf(stack), lane.times?.[i] ?? 0];
      addTo(line.parts, measure.hasWaits ? wait || "running" : type, counts[i]);
      line.times += counts[i] * time;
      line.first = Math.min(line.first, time);
      line.last = Math.max(line.last, time);
      line.moments++;
    });
  }
  return lines;
}

// As cause_keeps_growing in causes.c: what tells a leak from a cache that is filled at the start.
function keepsGrowing({ first, last, moments }, { duration, tick }) {
  const end = duration / tick;
  return moments >= 3 && last - first > end / 4 && end - last < (last - first) / 2;
}

// The longest first. A long wait is recorded in pieces, which are joined. One whose stack is inferred is a sum of short ones.
function findWaits(model) {
  const { profile, stacks } = model;
  const waits = [];
  for (const [lane, counts] of model.chosenLanes) {
    let wait = null;
    lane.stacks.forEach((stack, i) => {
      if (!counts[i] || !model.traitsOf(stack).wait || profile.sites[stacks.sites[stacks.starts[stack + 1] - 1]].isApproximate) return;
      const [start, length] = [lane.times[i], (lane.counts[i] * lane.meanWeight) / profile.tick];
      const goesOn = wait?.stack === stack && Math.abs(start - wait.end) < 1;
      if (!goesOn) waits.push((wait = { thread: lane.thread, stack, start, count: 0 }));
      wait.end = start + length;
      wait.count += counts[i];
    });
  }
  return waits.sort((a, b) => b.count - a.count);
}

// The side whose lines, callers and callees stand for a function. In a comparison it is the later, unless the function has gone.
const sideWith = ({ tallies }, subject) =>
  Math.max(
    tallies.findLastIndex(({ rows }) => rows[subject.index].total),
    0,
  );

// The line with most of a function's self or own time, as in comparison.c, and its side; or null.
function hottestLine({ profile, tallies }, subject, key) {
  const side = Math.max(
    tallies.findLastIndex(({ rows }) => rows[subject.index][key]),
    0,
  );
  const [line] = rankLines(profile, tallies[side].bySite[key], subject.sites);
  return line ? { ...line, side } : null;
}

const isMostlyInferred = (approximate, samples) => approximate * 2 > samples;
// Whether that holds for a function's self or own time, in any of the tallies.
const isInferredIn = (tallies, subject, key) =>
  tallies.some(({ rows }) => isMostlyInferred(rows[subject.index].approximate[key], rows[subject.index][key]));

function remarkOn(row, samples, runtime, notable) {
  const interpreted = row.tiers?.get("interpreted") ?? 0;
  const isHot = Math.round(interpreted) >= notable.samples && interpreted * 100 >= samples * notable.percent;
  const isInterpreted = runtime.entersCodeThroughInterpreter
    ? runtime.compiles && interpreted > 0.9 * row.self
    : interpreted * 2 > row.self;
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
function eachFrame(model, side, { ofSite }, visit) {
  const { count, starts, sites } = model.stacks;
  const { counts } = model.selection.at(side);
  const end = starts[count];
  let s = 0;
  for (let i = findFrame(sites, ofSite, 0, end); i < end; i = findFrame(sites, ofSite, i + 1, end)) {
    while (starts[s + 1] <= i) s++;
    if (counts[s]) visit(s, counts[s], sites[i], i > starts[s] ? sites[i - 1] : -1, i + 1 < starts[s + 1] ? sites[i + 1] : -1);
  }
}

function examineFunction(model, subject, side = sideWith(model, subject)) {
  const { profile, siteFunctions } = model;
  const [callers, callees, approximate] = [profile.functions.length, profile.functions.length, 1].map(
    (size) => new StackCounter(size),
  );
  const [tiers, lines] = ["tier", "line"].map((key) =>
    numberSites(
      profile,
      (site) => site.function === subject,
      (site) => site[key],
    ),
  );
  const bySite = new Float64Array(profile.sites.length);
  eachFrame(model, side, lines, (stack, samples, site, caller, callee) => {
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
    lines: rankLines(profile, bySite, subject.sites),
    side,
  };
}

// By the line's number.
function examineFile(model, file, side) {
  const numbering = numberSites(
    model.profile,
    (site) => site.file === file && site.line > 0,
    (site) => site.line,
  );
  const lines = numbering.keys.map(() => ({ self: 0, own: 0, total: 0, approximate: 0 }));
  for (const { site, samples } of model.tallies[side].lines)
    if (numbering.ofSite[site] >= 0) lines[numbering.ofSite[site]].own = samples;
  eachFrame(model, side, numbering, (stack, samples, site, caller, callee) => {
    const line = lines[numbering.ofSite[site]];
    if (callee < 0) line.self += samples;
    if (!numbering.counter.add(numbering.ofSite[site], stack, samples)) return;
    line.total += samples;
    if (model.profile.sites[site].isApproximate) line.approximate += samples;
  });
  return new Map(lines.map((line, i) => [numbering.keys[i], line]).filter(([, line]) => line.total));
}
