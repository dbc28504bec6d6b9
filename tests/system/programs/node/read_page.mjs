// Runs a page's own program without a browser, and prints what it would show: read_page.mjs PAGE [FRAGMENT].
// The result has names in place of the payload's numbers, so it stays the same when the payload's form changes.
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

const [path, fragment = ""] = process.argv.slice(2);
const page = readFileSync(path, "utf8");
const payload = page.match(/<script id="payload"[^>]*>([^<]*)/)[1];
const program = page.slice(page.indexOf("<script>\n") + "<script>".length, page.lastIndexOf("\nstart()"));

// This runs as a part of the page's program, and uses its names.
async function describePage() {
  const profile = await loadProfile(payload);
  const model = new Model(profile, new State(profile.defaults));
  const { count, starts, sites } = model.stacks;
  const describeFunction = ({ label, signature, file }) => ({ name: label, signature, file });
  const describeSite = (index) => {
    const { function: subject, file, line, tier, isApproximate, isOwn } = profile.sites[index];
    const { name, colour } = shades[model.siteShades[index]];
    const marks = [isApproximate && "approximate", isOwn && "own"].filter(Boolean);
    return [subject.shortName, `${file}:${line}`, tier, name, colour, ...marks].join(" | ");
  };
  const describeTally = ({ rows, runtimes, ownLines }) => ({
    functions: rows.filter((row) => row.total).map(({ function: subject, self, total, own, approximate, tiers, remark }) => (
      { ...describeFunction(subject), self, total, own, approximate: approximate.self, tiers: Object.fromEntries(tiers ?? []), remark })),
    runtimes: Object.fromEntries(runtimes.filter(({ self }) => self).map(({ name, self }) => [name, self])),
    lines: ownLines.map(({ site, samples }) => ({ file: profile.sites[site].file, line: profile.sites[site].line, samples })),
  });
  const describeTraits = (s) => Object.fromEntries(Object.entries(model.traitsOf(s)).filter(([, value]) => value));
  const describeCauses = (details) => model.tallies[0].lines.map(({ site, samples }) => {
    const { file, line, function: { label } } = profile.sites[site];
    const [cause, [meanWeight]] = [details.get(lineKey(profile.sites[site])), model.measure.meanWeights];
    const parts = Object.fromEntries([...cause.parts].map(([name, part]) => [name, part * meanWeight]));
    return { place: line ? `${file}:${line}` : label, weight: samples * meanWeight, parts, isGrowing: keepsGrowing(cause, profile) };
  });
  return {
    title: profile.title,
    seconds: profile.seconds,
    inputs: profile.inputs.map(({ name, health, warnings }) => ({ name, health, warnings })),
    threads: model.lanes.map(({ pid, tid, name, pool, process, samples }) => ({ pid, tid, name, pool, process, samples })),
    sources: [...profile.sources].map(([file, { lines }]) => [file, Object.fromEntries(lines)]),
    stacks: Array.from({ length: count }, (_, s) => ({
      samples: model.selection.map(({ counts }) => counts[s]),
      ...describeTraits(s),
      frames: Array.from(sites.subarray(starts[s], starts[s + 1]), describeSite),
    })),
    tallies: model.tallies.map(describeTally),
    causes: !model.measure.isInSamples && !profile.isComparison && describeCauses(examineCauses(model)),
    changes: profile.isComparison && compareRows(model).map((row) => ({ ...describeFunction(row.function), self: row.self, own: row.own })),
  };
}

const window = { addEventListener() {}, matchMedia() {} };
const history = { replaceState() {} };
const globals = { payload, window, history, location: { hash: `#${fragment}` }, atob, Response, DecompressionStream, TextDecoder, URLSearchParams };
console.log(JSON.stringify(await runInNewContext(`${program}\n(${describePage})()`, globals)));
