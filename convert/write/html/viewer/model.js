// The profile as the state shapes it. Each part is worked out when it is first needed, and again only after a part of
// the state that it depends on has changed.

const FILTER_KEYS = ["pid", "threads", "event", "from", "to"];

class Model {
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
    this.memory = new Map();
    const standIn = { name: "[no managed frame]", signature: "", origin: "", runtime: NATIVE };
    Object.assign(standIn, { index: profile.functions.length, shortName: standIn.name });
    profile.functions.push(standIn);
    this.standIn = profile.sites.push({ function: standIn, file: "", tier: "", line: 0 }) - 1;
    this.siteShades = Int32Array.from(profile.sites, (site) => shadeOf(site, profile));
    this.siteFunctions = Int32Array.from(profile.sites, (site) => site.function.index);
    const byEvent = new Map();
    for (const lane of profile.lanes) addTo(byEvent, lane.event, lane.samples);
    this.events = largestFirst(byEvent).map(([event]) => event);
  }

  remember(name, keys, make) {
    const inputs = JSON.stringify(keys.map((key) => this.state[key]));
    if (this.memory.get(name)?.inputs !== inputs) this.memory.set(name, { inputs, value: make() });
    return this.memory.get(name).value;
  }

  get event() {
    return this.events.includes(this.state.event) ? this.state.event : this.events[0];
  }

  // Those that the timeline shows. Counts of different events must not be added up.
  get lanes() {
    const { lanes, comparison, inputs, strings } = this.profile;
    const { pid } = this.state;
    return this.remember("lanes", ["pid", "event"], () =>
      lanes.filter((lane) =>
        comparison
          ? lane.event === strings[inputs[lane.side].event]
          : lane.event === this.event && (!pid || String(lane.pid) === pid),
      ),
    );
  }

  isChosen(lane) {
    return !this.state.threads || this.state.threads.split(",").includes(String(lane.index));
  }

  // For each side, the samples of each stack that pass the filters. A comparison has two sides.
  get selection() {
    return this.remember("selection", FILTER_KEYS, () => {
      const { inputs, stacks, ticksPerSecond } = this.profile;
      const sides = inputs.map(() => ({ counts: new Float64Array(stacks.count), samples: 0, weight: 0 }));
      const [from, to] = (this.state.range() ?? [0, Infinity]).map((time) => Math.round(time * ticksPerSecond));
      for (const lane of this.lanes.filter((each) => this.isChosen(each))) {
        const side = sides[lane.side];
        const samples = countLane(lane, from, to, side.counts);
        side.samples += samples;
        side.weight += lane.meanWeight * samples;
      }
      return sides;
    });
  }

  // For each side of a comparison, the sums of squares that tell how far chance may have moved each stack's count.
  get squares() {
    return this.remember("squares", [], () => {
      const sides = this.profile.inputs.map(() => ({ counts: new Float64Array(this.profile.stacks.count), samples: 0 }));
      for (const lane of this.lanes) sides[lane.side].samples += countLane({ ...lane, counts: lane.squares }, 0, 0, sides[lane.side].counts);
      return sides;
    });
  }

  get samples() {
    return this.selection.at(-1).samples;
  }

  // The stacks with only the frames that are wanted.
  get stacks() {
    return this.remember("stacks", ["frames"], () => {
      const isManaged = (site) => site.function.runtime > KERNEL && site.kind !== STUB;
      const { frames } = this.state;
      const wanted = Uint8Array.from(
        this.profile.sites,
        (site) =>
          frames === "all" || site.function.isTruncation || (!site.isPlumbing && (frames !== "managed" || isManaged(site))),
      );
      return wanted.includes(0) ? keepSites(this.profile, wanted, this.standIn) : this.profile.stacks;
    });
  }

  // For each stack.
  get leafShades() {
    return this.remember("leafShades", ["frames"], () => {
      const { count, starts, sites } = this.stacks;
      return new Uint8Array(count).map((_, s) => this.siteShades[sites[starts[s + 1] - 1]]);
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

  // Tells whether a name matches the search, as text or as a regular expression; null if there is no search.
  get matcher() {
    return this.remember("matcher", ["search"], () => {
      const text = this.state.search.toLowerCase();
      let expression = null;
      try {
        expression = new RegExp(this.state.search, "i");
      } catch {
        // Half-typed expressions are common, and are still good as text.
      }
      return text ? (name) => name.toLowerCase().includes(text) || Boolean(expression?.test(name)) : null;
    });
  }

  // Which boxes match, and for each side how many samples have one of them.
  get matches() {
    return this.remember("matches", ["search", "split", "frames", ...FILTER_KEYS], () => {
      if (!this.matcher) return null;
      const boxes = Uint8Array.from(this.boxes.list, (box) => this.matcher(box.name));
      const sites = Uint8Array.from(this.boxes.ofSite, (box) => boxes[box]);
      return { boxes, samples: this.selection.map(({ counts }) => countStacksWith(this.stacks, sites, counts)) };
    });
  }

  get tallies() {
    return this.remember("tallies", ["frames", ...FILTER_KEYS], () => this.selection.map((side) => tally(this, side)));
  }

  get tree() {
    return this.remember("tree", ["frames", "split", "inverted", ...FILTER_KEYS], () => new Tree(this));
  }

  // The same test as comparison.c's, of a count and a sum of squares for each side. Figures are in percent.
  judge(counts, sideSquares) {
    const { comparison, inputs } = this.profile;
    const units = inputs.map((input) => input.percentPerSample);
    const percents = counts.map((count, side) => count * units[side]);
    const [both, squares] = [counts, sideSquares].map(([before, after]) => before + after);
    const [all, allSquares] = [this.selection, this.squares].map(([before, after]) => before.samples + after.samples);
    const rest = comparison.isAbsolute ? 1 : Math.max(1 - both / all, 0);
    const variance = rest ** 2 * squares + (1 - rest) ** 2 * Math.max(allSquares - squares, 0);
    const sampling = comparison.standardErrors * Math.sqrt(variance * units[0] * units[1]);
    const drift = (comparison.drift * rest * (percents[0] + percents[1])) / 2;
    const growth = percents[1] - percents[0];
    const noise = Math.hypot(sampling, comparison.burst) + drift + (both ? squares / both : 1) * Math.max(...units);
    return { percents, growth, noise, isReal: Math.abs(growth) > noise };
  }
}

function countLane({ length, stacks, times, counts }, from, to, totals) {
  let samples = 0;
  for (let i = 0; i < length; i++) {
    const count = !times || (times[i] >= from && times[i] < to) ? counts[i] : 0;
    totals[stacks[i]] += count;
    samples += count;
  }
  return samples;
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

function countStacksWith({ count, starts, sites }, isSought, counts) {
  let samples = 0;
  for (let s = 0; s < count; s++) {
    let i = starts[s];
    while (i < starts[s + 1] && !isSought[sites[i]]) i++;
    if (i < starts[s + 1]) samples += counts[s];
  }
  return samples;
}
