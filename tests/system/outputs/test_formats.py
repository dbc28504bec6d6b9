"""Each output format, read by a real consumer."""

import gzip
import json
import re
import shutil
import time
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import consumers, jitstack, names, profiles, record, samples_of
from support.profiles import (HOSTILE, PERIOD, build_example, document, folded, native_frame, write_hostile, write_jsonl,
                              write_shop)
from support.protobuf import Message

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def shop(sampling, tmp_path_factory):
    """A real profile, with several threads, inlined frames, native code and, for root, the kernel."""
    folder = tmp_path_factory.mktemp("shop")
    jitstack("record", "-F", 999, "--", *build_example(folder, "Shop.java"), 1, cwd=folder)
    yield folder
    shutil.rmtree(folder)


def as_shown(function, file):
    """Folded stacks cannot hold a ";", and flamegraph.pl makes angle brackets round."""
    return function.translate(str.maketrans(";<>", ":()")) if file.endswith(".folded") else function


def pprof_message(folder, *arguments):
    return Message(gzip.decompress(jitstack("convert", "-f", "pprof", *arguments, cwd=folder, text=False).stdout))


def jit_leaves(stacks):
    leaves = Counter()
    for stack, count in stacks:
        leaves[stack[-1]] += count
    return {name: count for name, count in leaves.items() if name.startswith(("gen1_", "gen2_"))}


@pytest.mark.xdist_group("shop")
@pytest.mark.parametrize("name", consumers.BY_FILE)
def test_a_real_consumer_finds_the_total_and_the_hottest_functions_of_jsonl(shop, name):
    samples = samples_of(shop)
    mean = sum(sample["weight"] for sample in samples) / len(samples)
    expected = consumers.add_up((names(sample)[0], sample["weight"] / mean) for sample in samples if sample["frames"])
    del expected["[unknown]"]
    jitstack("convert", "--plumbing", "--debug-files", "-o", name, cwd=shop)
    found = consumers.BY_FILE[name](shop / name)
    # speedscope shows each of its rows to three decimals, and most of them round the same way.
    assert found.total() == pytest.approx(len(samples), abs=0.0005 * len(samples) if "speedscope" in name else 0.1)
    # Each line of folded stacks is rounded to a whole sample.
    lines = (shop / name).read_text().splitlines() if name.endswith(".folded") else []
    rounded = Counter(line.rsplit(" ", 1)[0].split(";")[-1] for line in lines)
    for function, weight in expected.items():
        shown = found[as_shown(function, name)]
        assert abs(shown - weight) < (rounded[function.replace(";", ":")] or 0.01), function


@pytest.mark.parametrize("name", consumers.BY_FILE)
def test_a_real_consumer_takes_a_hostile_name_as_text(folder, name):
    jitstack("convert", "-o", name, cwd=write_hostile(folder))
    [(found, count)] = consumers.BY_FILE[name](folder / name).items()
    assert count == 1 and found.startswith(as_shown("</script>]]><b a=\"'&;", name))
    assert found.endswith("[2J\ufffd\U0001f600")


def test_pprof_has_lines_inlines_mappings_labels_and_both_values(folder):
    jitstack("convert", "-o", "p.pprof", write_shop(folder), cwd=folder)
    raw = consumers.go_pprof(folder / "p.pprof", "-raw")
    assert "samples/count cpu/nanoseconds" in raw and f"Period: {PERIOD}" in raw
    assert re.search(rf"^ +120 +{120 * PERIOD}: [\d ]+\n.*thread:\[worker-1\]\n.*pid:\[7\] tid:\[8\]", raw, re.M)
    assert re.search(r" java.lang.String.format java/lang/String.java:4145 .*\n +shop.Cart.label shop/Cart.java:70 ", raw)
    assert re.search(r"^\d+: \S+ libz.so.1 ", raw.split("Mappings")[1], re.M)


def test_pprof_has_the_programs_labels(folder):
    write_jsonl(folder / "p.jsonl", profiles.samples(1, native_frame("f"), labels={"route": "/cart"}))
    jitstack("convert", "-o", "p.pprof", "p.jsonl", cwd=folder)
    assert "route:[/cart]" in consumers.go_pprof(folder / "p.pprof", "-raw")


def test_pprof_mappings_claim_only_the_detail_that_they_have(folder):
    jitstack("convert", "-o", "p.pprof", write_shop(folder), cwd=folder)
    flags = dict(re.findall(r"(?m)^\d+: \S+ (\S+) +(\S+)$", consumers.go_pprof(folder / "p.pprof", "-raw")))
    assert flags == {"[jvm]": "[FN][FL][LN][IN]", "libc.so.6": "[FN]", "libz.so.1": "[FN]", "[kernel.kallsyms]": "[FN]"}


def test_the_first_mapping_in_pprof_is_the_programs(folder):
    frames = [native_frame("clock_gettime", "[vdso]"), native_frame("write"), native_frame("main", "shop")]
    write_jsonl(folder / "p.jsonl", [sample for frame in frames for sample in profiles.samples(1, frame)])
    # pprof itself would reorder them. Mappings are field 3 and strings field 6, and a mapping's file is its field 5.
    profile = pprof_message(folder, "p.jsonl")
    assert profile.all(6)[profile.messages(3)[0][5]] == b"shop"


@pytest.mark.parametrize("seconds, duration", [("1-3", "2s"), ("4-", "995ms"), ("0-60", "5s")])
def test_pprof_has_the_duration_of_the_chosen_range(folder, seconds, duration):
    jitstack("convert", "--time", seconds, "-o", "p.pprof", write_shop(folder), cwd=folder)
    assert f"Duration: {duration}," in consumers.go_pprof(folder / "p.pprof", "-top")


@pytest.mark.parametrize("recorder", ["jitstack", "perf"])
def test_pprof_and_firefox_have_the_time_of_day_also_from_json_lines(folder, minijit, recorder):
    command, start = [minijit, 20, 5, 0.1], time.time_ns()
    jitstack("record", "--", *command, cwd=folder) if recorder == "jitstack" else record(folder, command)
    end = time.time_ns()
    jitstack("convert", "-o", "p.jsonl", cwd=folder)
    for source in ([], ["p.jsonl"]):
        time_nanos = pprof_message(folder, *source)[9]
        meta = json.loads(jitstack("convert", "-f", "firefox", *source, cwd=folder).stdout)["meta"]
        assert start < time_nanos < end and meta["startTime"] == pytest.approx(time_nanos / 1e6, abs=0.01)


def test_pprof_and_firefox_have_columns(folder):
    frames = [{"name": "f", "file": "a.js", "line": 3, "column": column, "runtime": "v8"} for column in (7, 20)]
    write_jsonl(folder / "p.jsonl", [sample for frame in frames for sample in profiles.samples(1, frame)])
    # Locations are field 4, and so are a location's lines. A line has its number in field 2, and its column in 3.
    lines = [location.messages(4)[0] for location in pprof_message(folder, "p.jsonl").messages(4)]
    assert [(line[2], line[3]) for line in lines] == [(3, 7), (3, 20)]
    table = json.loads(jitstack("convert", "-f", "firefox", "p.jsonl", cwd=folder).stdout)["shared"]["frameTable"]
    assert sorted(table["column"]) == [7, 20]


def test_firefox_has_the_depth_of_each_inlined_frame(folder):
    host, outer, inner = (profiles.java_frame(f"a.B.f{line}", line, kind)
                          for line, kind in enumerate(("compiled", "inlined", "inlined"), 1))
    write_jsonl(folder / "p.jsonl", profiles.samples(1, host, outer, inner, host, inner))
    shared = json.loads(jitstack("convert", "-f", "firefox", "p.jsonl", cwd=folder).stdout)["shared"]
    assert [shared["frameTable"]["inlineDepth"][frame] for frame in shared["stackTable"]["frame"]] == [0, 1, 2, 0, 1]


def test_firefox_has_threads_categories_and_lines(folder):
    jitstack("convert", "-f", "firefox", "-o", "p", write_shop(folder), cwd=folder)
    threads = consumers.ask_firefox_profiler(folder / "p", "thread", "samples")
    categories = {
        thread["friendlyThreadName"]: {each["name"]: each["samples"] for each in thread["categoryBreakdown"]["categories"]}
        for thread in threads}
    assert categories == {"main": {"JVM": 550, "Interpreted": 200, "Kernel": 50}, "worker-1": {"JVM": 150},
                          "gzip": {"Native": 50}}
    assert {31, 32, 4145} <= set(json.loads((folder / "p").read_text())["shared"]["frameTable"]["line"])


def test_a_trace_has_one_slice_for_a_run_of_samples(folder):
    events = json.loads(jitstack("convert", "-f", "trace", write_shop(folder)).stdout)["traceEvents"]
    slices = {event["name"]: (event["ts"], event["dur"]) for event in events if event["ph"] == "X" and event["tid"] == 7}
    assert slices["shop.Cart.main"] == (5000, 800 * 5000) and slices["shop.Cart.parse"] == (401 * 5000, 200 * 5000)


def test_an_output_named_gz_is_gzipped(folder):
    jitstack("convert", "-o", "p.speedscope.json.gz", write_shop(folder), cwd=folder)
    assert json.loads(gzip.decompress((folder / "p.speedscope.json.gz").read_bytes()))["exporter"].startswith("jitstack")


def test_folded_script_and_svg_agree_with_jsonl(recording):
    samples = samples_of(recording)
    expected = jit_leaves((names(sample)[::-1], 1) for sample in samples)
    stacks = folded(recording)
    assert sum(stacks.values()) == len(samples)
    assert jit_leaves((stack.split(";"), count) for stack, count in stacks.items()) == expected

    blocks = jitstack("convert", "-f", "script", cwd=recording).stdout.strip().split("\n\n")
    assert all(re.match(r"\S+ +\d+/\d+ +\d+\.\d{6}: +\d+ cpu-clock\S*: \n", block) for block in blocks)
    script = [re.findall(r"^\t *[0-9a-f]+ (.+) \(.+\)$", block, re.M)[::-1] for block in blocks]
    assert jit_leaves((stack, 1) for stack in script) == expected

    graph = ElementTree.fromstring(jitstack("convert", "-f", "svg", cwd=recording).stdout)
    assert graph.find(f"{SVG}svg/{SVG}title").text.startswith(f"all ({len(samples)} samples, 100.00%)")


def test_several_events_are_kept_apart(folder, minijit):
    record(folder, [minijit, 200, 50, 0.2], "-g", "-e", "page-faults/period=1/")
    events = Counter(sample["event"] for sample in samples_of(folder))
    roots = Counter()
    for stack, count in folded(folder).items():
        roots[stack.split(";")[0]] += count
    assert len(events) == 2 and roots == events
    report = document("report", cwd=folder)
    assert [report["samples"], report["samples_of_other_events"]] == sorted(events.values(), reverse=True)
    assert document("report", "--event", "page-faults", cwd=folder)["samples"] == events["page-faults/period=1/"]


def test_names_stay_text_everywhere(folder):
    frame = samples_of(write_hostile(folder))[0]["frames"][0]
    assert frame["name"] == frame["file"] == HOSTILE.decode(errors="replace")
    assert folded(folder) == {"</script>]]><b a=\"'&: ?[2J\ufffd\U0001f600": 1}
    jitstack("diff", "-o", "diff.svg", ".", ".", cwd=folder)
    for text in (jitstack("convert", "-f", "svg", cwd=folder).stdout, (folder / "diff.svg").read_text()):
        assert any(label.text.startswith("</script>]]><b a=") for label in ElementTree.fromstring(text).iter(f"{SVG}text")
                   if label.text)
    for command in (["convert", "-f", "script"], ["dump", "jit-7.dump"], ["perfmap", "jit-7.dump"], ["report"],
                    ["annotate", "script"], ["diff", ".", "."], ["report", "--thread", "nobody"]):
        done = jitstack(*command, cwd=folder, text=False, check=False)
        said = (done.stdout + done.stderr).decode()
        assert "[2J" in said and "\x1b" not in said and ";\n" not in said
    assert document("dump", "jit-7.dump", cwd=folder)["records"][1]["name"] == frame["name"]
    assert document("report", cwd=folder)["lines"][0]["file"] == frame["name"]
    assert document("diff", ".", ".", cwd=folder)["self"][0]["name"] == frame["name"]
