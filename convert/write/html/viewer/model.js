// The profile as the state shapes it. Each part is worked out when it is first needed, and again only after a part of
// the state that it depends on has changed.

const FILTER_KEYS = ["pid", "threads", "event", "only", "label", "idle", "from", "to"];
const SEARCH_KEYS = ["search", "pattern"];

class Model {
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
    this.memory = new Map();
    this.measures = listMeasures(profile);
    this.waitShades = new Map(profile.waitKinds.map(({ key, name, colour }) => [key, shadeNumber(name, colour)]));
    this.siteShades = profile.sites.map((site) => shadeOf(site, profile));
    this.shadesOfFrames = new Set(this.siteShades);
    this.standIn = this.makeUpSite("[no managed frame]", unknownShade());
    this.rootOfOthers = this.makeUpSite("[none of your code]", unknownShade());
    this.makeUpTags();
    this.siteFunctions = Int32Array.from(profile.sites, (site) => site.function.index);
  }

  // Tags are frames that only the flame graph has. One stands beyond a stack's leaf, for the kind of its wait or the type of its
  // objects, and one may stand before its root, for a label.
  makeUpTags() {
    const { profile } = this;
    this.tagSites = new Map([["", -1]]);
    const tag = (name, shade, shortName = name) => {
      if (!this.tagSites.has(name)) this.tagSites.set(name, this.makeUpSite(name, shade, { shortName, isTag: true }));
      return this.tagSites.get(name);
    };
    const leaves = profile.traits.map(({ wait, type }) =>
      wait ? tag(`[${wait}]`, this.waitShades.get(wait)) : tag(type, typeShade(), shortenType(type)),
    );
    this.tags = profile.stacks.traits.map((traits) => leaves[traits]);
    for (const key of profile.labels.keys()) tag(this.groupName(key), labelShade());
    for (const traits of profile.traits)
      for (const key in traits) if (profile.labels.has(key)) tag(this.groupName(key, traits[key]), labelShade());
  }

  groupName(key, value) {
    const label = this.profile.labels.get(key);
    return value ? `${label}=${value}` : `[no ${label}]`;
  }

  makeUpSite(name, shade, more) {
    const { functions, sites } = this.profile;
    functions.push({
      index: functions.length,
      label: name,
      name,
      shortName: name,
      signature: "",
      origin: "",
      runtime: NATIVE,
      sites: [],
      ...more,
    });
    this.siteShades.push(shade);
    return sites.push({ function: functions.at(-1), file: "", tier: "", line: 0 }) - 1;
  }

  remember(name, keys, make) {
    const inputs = JSON.stringify(keys.map((key) => this.state[key]));
    if (this.memory.get(name)?.inputs !== inputs) this.memory.set(name, { inputs, value: make() });
    return this.memory.get(name).value;
  }

  get measure() {
    return this.measures.find(({ key }) => key === this.state.event) ?? this.measures[0];
  }

  // Those that the timeline shows.
  get lanes() {
    const { pid } = this.state;
    return this.remember("lanes", ["pid", "event"], () => this.measure.lanes.filter((lane) => !pid || String(lane.pid) === pid));
  }

  isChosen({ key, pool }) {
    const keys = this.remember("threadKeys", ["threads"], () => new Set(this.state.threads.split(",")));
    return !this.state.threads || keys.has(key) || keys.has(pool?.key);
  }

  traitsOf(stack) {
    return this.profile.traits[this.profile.stacks.traits[stack]];
  }

  get showsIdle() {
    return Boolean(this.state.idle) || this.state.only === "wait:idle";
  }

  // Whether each stack's traits pass the filters.
  get wantedStacks() {
    return this.remember("wantedStacks", ["only", "label", "idle"], () => {
      const filters = ["only", "label"].map((key) => this.state.trait(key)).filter(Boolean);
      const isWanted = (traits) =>
        (this.showsIdle || traits.wait !== "idle") && filters.every(([key, value]) => (traits[key] ?? "") === value);
      const wanted = this.profile.traits.map(isWanted);
      return new Uint8Array(this.profile.stacks.count).map((_, s) => wanted[this.profile.stacks.traits[s]]);
    });
  }

  // For each lane, how much of each of its samples passes the filters, but for that of threads. A wait is cut down to the range.
  get laneCounts() {
    return this.remember(
      "laneCounts",
      FILTER_KEYS.filter((key) => key !== "threads"),
      () => {
        const { measure, profile, wantedStacks } = this;
        const range = profile.hasTimes && this.state.range()?.map((time) => Math.round(time * profile.ticksPerSecond));
        const isWait = profile.traits.map(({ wait }) => Boolean(wait));
        const partInRange = (lane, i) => {
          const [start, length] = [lane.times[i], (lane.counts[i] * lane.meanWeight) / profile.tick];
          if (!isWait[profile.stacks.traits[lane.stacks[i]]]) return start >= range[0] && start < range[1];
          return Math.max(Math.min(start + length, range[1]) - Math.max(start, range[0]), 0) / length;
        };
        const countLane = (lane, scale) => {
          const counts = new Float64Array(lane.length);
          for (let i = 0; i < counts.length; i++)
            if (wantedStacks[lane.stacks[i]]) counts[i] = lane.counts[i] * scale * (range ? partInRange(lane, i) : 1);
          return counts;
        };
        return new Map(this.lanes.map((lane) => [lane, countLane(lane, measure.scaleOf(lane))]));
      },
    );
  }

  get chosenLanes() {
    return [...this.laneCounts].filter(([lane]) => this.isChosen(lane.thread));
  }

  // For each side, the sum by stack of `amountOf(count, lane, i)` for the samples that pass the filters, and the sum of those.
  sumByStack(amountOf) {
    const sides = this.profile.inputs.map(() => ({ counts: new Float64Array(this.profile.stacks.count), samples: 0 }));
    for (const [lane, counts] of this.chosenLanes) {
      const totals = sides[lane.side].counts;
      for (let i = 0; i < lane.length; i++) if (counts[i]) totals[lane.stacks[i]] += amountOf(counts[i], lane, i);
    }
    for (const side of sides) side.samples = sum(side.counts);
    return sides;
  }

  // For each side, the samples of each stack that pass the filters. A comparison has two sides.
  get selection() {
    return this.remember("selection", FILTER_KEYS, () => this.sumByStack((count) => count));
  }

  // The objects that each stack has allocated.
  get objects() {
    return this.remember("objects", FILTER_KEYS, () => this.sumByStack((_, lane, i) => lane.objects?.[i] ?? 0)[0]);
  }

  // Counts of stacks, summed by the values of one trait.
  sumByTrait(key, counts) {
    const sums = new Map();
    const { traits, stacks } = this.profile;
    const byTraits = new Float64Array(traits.length);
    for (let s = 0; s < counts.length; s++) byTraits[stacks.traits[s]] += counts[s];
    byTraits.forEach((count, i) => count && addTo(sums, traits[i][key] ?? "", count));
    return sums;
  }

  // For each side of a comparison, the sums of squares that tell how far chance may have moved each stack's count.
  get squares() {
    return this.remember("squares", FILTER_KEYS, () => this.sumByStack((_, lane, i) => lane.squares[i]));
  }

  get samples() {
    return this.selection.at(-1).samples;
  }

  // What a side's count is a share of. In a comparison by time, that is all the time before.
  wholeOf(side) {
    return this.profile.isComparison ? 100 / this.measure.comparison.sides[side].percentPerSample : this.samples;
  }

  // A file's lines, if the page has them. A comparison has only the later side's.
  sourceOf(file, side) {
    return side === this.profile.inputs.length - 1 ? this.profile.sources.get(file) : undefined;
  }

  // The stacks with only the frames that are wanted.
  get stacks() {
    return this.remember("stacks", ["frames"], () => {
      const isManaged = (site) => site.function.runtime > KERNEL && site.kind !== STUB;
      const { frames } = this.state;
      const wanted = Uint8Array.from(
        this.profile.sites,
        (site) => frames === "all" || site.function.isTruncation || (!site.isPlumbing && (frames !== "managed" || isManaged(site))),
      );
      const kept = wanted.includes(0) ? keepSites(this.profile, wanted, this.standIn) : this.profile.stacks;
      return frames === "own" ? startAtOwnCode(this.profile, kept, this.rootOfOthers) : kept;
    });
  }

  // For each stack: the kind of its wait where there are waits, or else the shade of its leaf.
  get stackShades() {
    return this.remember("stackShades", ["frames", "event"], () => {
      const { count, starts, sites } = this.stacks;
      const { hasWaits } = this.measure;
      return new Uint8Array(count).map((_, s) =>
        hasWaits ? this.waitShades.get(this.traitsOf(s).wait) : this.siteShades[sites[starts[s + 1] - 1]],
      );
    });
  }

  // For each stack, the tag that stands before its root while the flame graph is split by a label; or -1.
  get groups() {
    return this.remember("groups", ["split"], () => {
      const { split } = this.state;
      const isLabel = this.profile.labels.has(split);
      const tags = this.profile.traits.map((traits) => (isLabel ? this.tagSites.get(this.groupName(split, traits[split])) : -1));
      return this.profile.stacks.traits.map((traits) => tags[traits]);
    });
  }

  // A box is what the flame graph merges: a function, or a part of one. Each site is of one box.
  get boxes() {
    return this.remember("boxes", ["split"], () => {
      const byLine = ["line", "both"].includes(this.state.split);
      const byTier = ["tier", "both"].includes(this.state.split);
      const numbers = new Map();
      const list = [];
      const ofSite = Int32Array.from(this.profile.sites, (site, index) => {
        const line = byLine && site.line ? ` (${placeText(fileName(site.file), site.line)})` : "";
        const suffix = line + (byTier && site.tier ? ` [${site.tier}]` : "");
        const key = suffix ? site.function.index + suffix : site.function.index;
        if (!numbers.has(key)) {
          const [name, shortName] = [site.function.name + suffix, site.function.shortName + suffix];
          numbers.set(key, list.push({ name, shortName, function: site.function, isOwn: site.isOwn, site: line ? index : "" }) - 1);
        }
        return numbers.get(key);
      });
      return { list, ofSite };
    });
  }

  // The search: `test` tells whether a box or a function matches, and `fault` what is wrong with a pattern. Null if there is none.
  get matcher() {
    return this.remember("matcher", SEARCH_KEYS, () => {
      const { search, pattern } = this.state;
      const text = search.toLowerCase();
      if (!text) return null;
      const byNames = (test) => ({ test: ({ name, shortName }) => test(name) || test(shortName) });
      if (!pattern) return byNames((name) => name.toLowerCase().includes(text));
      try {
        const expression = new RegExp(search, "i");
        return byNames((name) => expression.test(name));
      } catch (error) {
        return { test: () => false, fault: error.message.split(": ").at(-1) };
      }
    });
  }

  // Those of the search, as `findBoxes` gives them; null if there is none.
  get matches() {
    return this.remember(
      "matches",
      [...SEARCH_KEYS, "split", "frames", ...FILTER_KEYS],
      () => this.matcher && this.findBoxes(this.matcher.test),
    );
  }

  // Which boxes are sought, which stacks have one of them, and for each side how many samples those have.
  findBoxes(isSought) {
    const boxes = Uint8Array.from(this.boxes.list, isSought);
    const stacks = findStacksWith(
      this.stacks,
      [this.tags, this.groups],
      Uint8Array.from(this.boxes.ofSite, (box) => boxes[box]),
    );
    return { boxes, stacks, samples: this.selection.map(({ counts }) => sum(counts.filter((_, s) => stacks[s]))) };
  }

  get tallies() {
    return this.remember("tallies", ["frames", ...FILTER_KEYS], () => this.selection.map((side) => tally(this, side)));
  }

  get tree() {
    return this.remember("tree", ["frames", "split", "inverted", ...FILTER_KEYS], () => new Tree(this));
  }

  // The same test as comparison.c's, of a count and a sum of squares for each side. Figures are in percent.
  judge(counts, sideSquares) {
    const { comparison } = this.measure;
    const units = comparison.sides.map((side) => side.percentPerSample);
    const percents = counts.map((count, side) => count * units[side]);
    const [both, squares] = [counts, sideSquares].map(([before, after]) => before + after);
    const [all, allSquares] = [this.selection, this.squares].map(([before, after]) => before.samples + after.samples);
    const rest = comparison.isAbsolute ? 1 : Math.max(1 - both / all, 0);
    const mean = (percents[0] + percents[1]) / 2;
    const grain = comparison.nominalGrain || (both ? squares / both : 1) * Math.max(...units);
    const sampled = (rest ** 2 * squares + (1 - rest) ** 2 * Math.max(allSquares - squares, 0)) * units[0] * units[1];
    const variance = comparison.nominalGrain ? 2 * rest * mean * grain : sampled;
    const growth = percents[1] - percents[0];
    const noise =
      Math.hypot(comparison.standardErrors * Math.sqrt(variance), comparison.burst) + comparison.drift * rest * mean + grain;
    return { percents, growth, noise, isReal: Math.abs(growth) > noise };
  }
}

// A stack that keeps nothing, or only the label of its truncation, ends in the stand-in.
function keepSites(profile, wanted, standIn) {
  const { count, starts, sites } = profile.stacks;
  const kept = { count, starts: new Int32Array(count + 1), sites: new Int32Array(sites.length) };
  let end = 0;
  for (let s = 0; s < count; s++) {
    for (let i = starts[s]; i < starts[s + 1]; i++) if (wanted[sites[i]]) kept.sites[end++] = sites[i];
    if (end === kept.starts[s] || profile.sites[kept.sites[end - 1]].function.isTruncation) kept.sites[end++] = standIn;
    kept.starts[s + 1] = end;
  }
  return kept;
}

// Each stack keeps the user's own frames, and all that the innermost of them calls. One that has none gets another root.
function startAtOwnCode(profile, { count, starts, sites }, rootOfOthers) {
  const ranks = Uint8Array.from(profile.sites, ownRank);
  const kept = { count, starts: new Int32Array(count + 1), sites: new Int32Array(starts[count] + count) };
  let end = 0;
  for (let s = 0; s < count; s++) {
    const innermost = findOwnFrame(sites, ranks, starts[s], starts[s + 1]);
    if (innermost < 0) kept.sites[end++] = rootOfOthers;
    for (let i = starts[s]; i < starts[s + 1]; i++) if (i >= innermost || ranks[sites[i]]) kept.sites[end++] = sites[i];
    kept.starts[s + 1] = end;
  }
  return kept;
}

function findStacksWith({ count, starts, sites }, tagLists, isSought) {
  const found = new Uint8Array(count);
  for (let s = 0; s < count; s++) {
    let i = starts[s];
    while (i < starts[s + 1] && !isSought[sites[i]]) i++;
    found[s] = i < starts[s + 1] || tagLists.some((tags) => tags[s] >= 0 && isSought[tags[s]]);
  }
  return found;
}
