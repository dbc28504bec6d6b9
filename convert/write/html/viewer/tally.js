// Counting by function and by line. Self, total and own time are as tally.h defines them.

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
    let [ownSite, bestRank, lineSite] = [-1, 1, -1];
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
    const line = lines.get(key) ?? { site: index, samples: 0 };
    if (bySite[index] > bySite[line.site]) line.site = index;
    line.samples += bySite[index];
    lines.set(key, line);
  });
  return [...lines.values()].sort((a, b) => b.samples - a.samples);
}

function tally(model, { counts, samples }) {
  const { profile } = model;
  const bySite = countSites(model, counts);
  const rows = profile.functions.map((each) => ({ function: each, self: 0, own: 0, total: bySite.total[each.index] }));
  const runtimes = RUNTIME_NAMES.map((name, runtime) => ({ name, runtime, self: 0 }));
  profile.sites.forEach((site, index) => {
    rows[site.function.index].own += bySite.own[index];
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

function remarkOn(row, samples, runtime, notable) {
  const interpreted = row.tiers?.get("interpreted") ?? 0;
  const isHot = interpreted >= notable.samples && interpreted * 100 >= samples * notable.percent;
  const isInterpreted = runtime.runtime === RUBY ? runtime.compiles && interpreted > 0.9 * row.self : interpreted * 2 > row.self;
  if (isHot && isInterpreted) return "interpreted";
  return row.total && row.function.versions >= notable.versions ? `compiled ${row.function.versions}×` : "";
}

// Calls `visit(frame, samples)` for each frame at a sought site. Among the frames of one stack, the frame's `once(key)`
// is true only the first time for each key, so that recursion counts once.
function eachFrame(model, isSought, visit) {
  const { count, starts, sites } = model.stacks;
  const { counts } = model.selection.at(-1);
  const sought = Uint8Array.from(model.profile.sites, isSought);
  const stamps = new Map();
  let s = 0;
  const once = (key) => stamps.get(key) !== s && Boolean(stamps.set(key, s));
  const siteAt = (i) => (i >= starts[s] && i < starts[s + 1] ? model.profile.sites[sites[i]] : null);
  for (; s < count; s++) {
    for (let i = starts[s]; counts[s] && i < starts[s + 1]; i++) {
      if (sought[sites[i]]) visit({ index: sites[i], site: siteAt(i), caller: siteAt(i - 1), callee: siteAt(i + 1), once }, counts[s]);
    }
  }
}

function examineFunction(model, subject) {
  const [callers, callees, tiers] = [new Map(), new Map(), new Map()];
  const bySite = new Float64Array(model.profile.sites.length);
  const functionCount = model.profile.functions.length;
  let approximate = 0;
  eachFrame(model, (site) => site.function === subject, ({ index, site, caller, callee, once }, samples) => {
    if (caller && once(caller.function.index)) addTo(callers, caller.function, samples);
    if (callee && once(functionCount + callee.function.index)) addTo(callees, callee.function, samples);
    if (once(site.tier)) addTo(tiers, site.tier, samples);
    if (once(-1 - site.line)) bySite[index] += samples;
    if (site.isApproximate && once(null)) approximate += samples;
  });
  return { callers, callees, tiers, approximate, lines: rankLines(model.profile, bySite) };
}

// By the line's number.
function examineFile(model, file) {
  const lines = new Map();
  eachFrame(model, (site) => site.file === file && site.line > 0, ({ site, callee, once }, samples) => {
    if (!lines.has(site.line)) lines.set(site.line, { self: 0, total: 0, approximate: 0 });
    const line = lines.get(site.line);
    if (!callee) line.self += samples;
    if (!once(site.line)) return;
    line.total += samples;
    if (site.isApproximate) line.approximate += samples;
  });
  return lines;
}
