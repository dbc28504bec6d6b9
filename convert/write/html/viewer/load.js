// Reads what payload.c wrote. A site is a function at one line in one tier, and a stack is a run of sites from the
// root. The large tables are typed arrays.

// A runtime is an index into profile.runtimes. Those after these two are managed.
const [NATIVE, KERNEL] = [0, 1];
const [COMPILED, INLINED, INTERPRETED, STUB] = [1, 2, 3, 4];

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class NumberReader {
  constructor(bytes, at) {
    this.bytes = bytes;
    this.at = at;
  }

  next() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  fill(array, start = 0, end = array.length) {
    for (let i = start; i < end; i++) array[i] = this.next();
    return array;
  }

  rows(makeRow) {
    return Array.from({ length: this.next() }, (_, index) => makeRow(index));
  }
}

// Control characters would be invisible, or break a line, so they become their pictures.
function showControls(text) {
  return text.replace(/[\0-\x1f]/g, (character) => String.fromCharCode(0x2400 + character.charCodeAt(0)));
}

// A package, or C++'s namespaces and template arguments, would fill most of a frame.
function shorten(name, runtime, runtimes) {
  if (runtimes[runtime].hasPackages) return name.replace(/^(?:[^. ]+\.)+(?=[^. ]+\.[^. ]+(?: |$))/, "");
  if (runtime !== NATIVE || !name.includes("::") || name.includes("operator")) return name;
  let [short, depth] = ["", 0];
  for (const character of name.replaceAll("(anonymous namespace)::", "")) {
    depth -= character === ">";
    if (!depth) short += character;
    depth += character === "<";
  }
  if (depth) return name;
  const prefix = runtimes.map((each) => each.nativeNamespace).find((each) => each && short.startsWith(each)) ?? "";
  return short.slice(prefix.length).replace(/^(?:[a-z0-9_]+::)+(?=[^:]+::)/, "");
}

const shortenType = (type) => type.replace(/^(?:[a-z_]\w*\.)+(?=[A-Z])/, "");

// What follows the label in a function's title tells it from its namesakes: a signature, or a place.
function readFunctions(reader, strings, runtimes) {
  return reader.rows((index) => {
    const [label, name, ownSignature, file, module, loadedFrom] = [0, 1, 2, 3, 4, 5].map(() => strings[reader.next()]);
    const [startLine, versions, runtime, isTruncation] = [0, 1, 2, 3].map(() => reader.next());
    const origin = placeText(module || file, startLine);
    const ending = name.slice(label.length);
    const signature = ending ? "" : ownSignature;
    const shortName = shorten(label, runtime, runtimes) + ending;
    return {
      index,
      label,
      name,
      shortName,
      signature,
      file,
      module,
      loadedFrom,
      origin,
      startLine,
      versions,
      runtime,
      isTruncation,
      sites: [],
    };
  });
}

function readSites(reader, strings, functions) {
  return reader.rows(() => ({
    function: functions[reader.next()],
    file: strings[reader.next()],
    tier: strings[reader.next()],
    line: reader.next(),
    kind: reader.next(),
    isApproximate: reader.next(),
    isPlumbing: reader.next(),
    isOwn: reader.next(),
    blameRank: reader.next(),
  }));
}

// Stack `s` is sites[starts[s]] up to sites[starts[s + 1]]. What else its samples have in common is profile.traits[traits[s]].
function readStacks(reader) {
  const count = reader.next();
  const starts = new Int32Array(count + 1);
  const [shared, traits] = [0, 1].map(() => new Int32Array(count));
  for (let s = 0; s < count; s++) {
    starts[s + 1] = starts[s] + reader.next();
    shared[s] = reader.next();
    traits[s] = reader.next();
  }
  const sites = new Int32Array(starts[count]);
  for (let s = 0; s < count; s++) {
    for (let i = 0; i < shared[s]; i++) sites[starts[s] + i] = sites[starts[s - 1] + i];
    reader.fill(sites, starts[s] + shared[s], starts[s + 1]);
  }
  return { count, starts, sites, traits };
}

// Each of a lane's stacks has a count, which like all counts here is a weight in samples of the mean weight. It also has a
// time, in ticks, or in a profile without times the sum of the squares of its samples' counts.
function readLanes(reader, profile) {
  for (const lane of profile.lanes) {
    for (const field of ["name", "pool", "process", "event"]) lane[field] = profile.strings[lane[field]];
    lane.stacks = reader.fill(new Int32Array(lane.length));
    lane.counts = reader.fill(new Float64Array(lane.length)).map((weight) => weight / lane.meanWeight);
    const numbers = reader.fill(new Float64Array(lane.length));
    for (let i = 1; profile.hasTimes && i < lane.length; i++) numbers[i] += numbers[i - 1];
    if (profile.hasTimes) lane.times = numbers;
    else lane.squares = numbers.map((weight, i) => (weight / lane.meanWeight) * lane.counts[i]);
    if (lane.partsOfAnObject) lane.objects = reader.fill(new Float64Array(lane.length)).map((parts) => parts / lane.partsOfAnObject);
  }
  for (const lane of profile.lanes) lane.idle = reader.fill(new Uint8Array(lane.idleBins));
}

// A thread has a lane for each of its events. Its key, and its pool's, stand for it in the state.
function findThreads(profile) {
  const [threads, pools] = [new Map(), new Map()];
  for (const lane of profile.lanes) {
    const { pid, tid, name, pool } = lane;
    if (pool && !pools.has(pool)) pools.set(pool, { key: `p${pools.size}`, name: pool });
    const id = `${pid} ${tid} ${name}`;
    if (!threads.has(id)) threads.set(id, { key: String(threads.size), pid, tid, name, pool: pools.get(pool) });
    lane.thread = threads.get(id);
  }
}

// Idle time is noted for a tid. If that has had several names, each lane keeps only the part between its own samples.
function trimIdleTime({ lanes, duration, tick }) {
  const threads = new Map();
  for (const lane of lanes) threads.set(lane.tid, (threads.get(lane.tid) ?? new Set()).add(lane.thread));
  for (const { idle, times, tid } of lanes) {
    if (!idle.length || threads.get(tid).size === 1) continue;
    const [first, last] = [times[0], times.at(-1)].map((time) => Math.round((time * tick * idle.length) / duration));
    idle.fill(0, 0, first).fill(0, last);
  }
}

// Each label becomes a trait of its own. profile.labels has their names, by their keys among the traits.
function readTraits(profile) {
  const { strings } = profile;
  profile.labels = new Map();
  profile.traits = profile.traits.map(({ wait, work, type, labels }) => {
    const traits = { wait, work, type: strings[type] };
    for (let i = 0; i < labels.length; i += 2) {
      const key = `label.${encodeURIComponent(strings[labels[i]])}`;
      profile.labels.set(key, strings[labels[i]]);
      traits[key] = strings[labels[i + 1]];
    }
    return traits;
  });
}

function readSource({ file, isNewer, lines }, strings) {
  const byNumber = new Map();
  for (let i = 0; i < lines.length; i += 2) byNumber.set(lines[i], lines[i + 1]);
  return [strings[file], { isNewer, lines: byNumber }];
}

async function loadProfile(base64) {
  const bytes = await inflate(base64);
  const end = bytes.indexOf(0);
  const profile = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  const reader = new NumberReader(bytes, end + 1);
  const strings = (profile.strings = profile.strings.map(showControls));
  profile.functions = readFunctions(reader, strings, profile.runtimes);
  profile.sites = readSites(reader, strings, profile.functions);
  profile.sites.forEach((site, index) => site.function.sites.push(index));
  profile.stacks = readStacks(reader);
  readLanes(reader, profile);
  findThreads(profile);
  trimIdleTime(profile);
  readTraits(profile);
  for (const event of profile.events) event.name = strings[event.name];
  profile.sources = new Map(profile.sources.map((source) => readSource(source, strings)));
  profile.isComparison = profile.comparisons.length > 0;
  profile.ticksPerSecond = 1e9 / profile.tick;
  profile.seconds = profile.duration / 1e9;
  return profile;
}
