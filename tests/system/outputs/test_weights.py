"""Every share is by weight, since the periods of an event's samples differ."""

import json
import random
import re
from xml.etree import ElementTree

import pytest
from support import consumers, jitstack
from support.profiles import PERIOD, document, folded, java_frame, samples, uneven_samples, write_jsonl
from support.recorder import compile_c


@pytest.fixture
def uneven(folder):
    return write_jsonl(folder / "p.jsonl", uneven_samples())


def test_the_report_and_the_annotation(uneven):
    report = document("report", uneven)
    assert (report["samples"], report["weight"]) == (1000, 1000 * PERIOD)
    functions = [(each["name"], each["self"], each["self_weight"]) for each in report["functions"]]
    assert functions == [("a.B.heavy", 900, 900 * PERIOD), ("a.B.light", 100, 100 * PERIOD), ("a.B.main", 0, 0)]
    for rows in (report["lines"], report["threads"]):
        assert [(row["samples"], row["weight"]) for row in rows] == [(900, 900 * PERIOD), (100, 100 * PERIOD)]
    assert report["runtimes"][0]["tiers"] == [{"tier": "c2", "samples": 900}, {"tier": "c1", "samples": 100}]
    assert set(re.findall(r"(?m)^ +([\d.]+)%.*light", jitstack("report", uneven).stdout)) == {"10.0"}
    assert re.search(r"(?m)^ +900 +\u21b3 a.B.heavy$", jitstack("annotate", "main", uneven).stdout)
    assert "self 100 (10.0%)" in jitstack("annotate", "light", uneven).stdout


@pytest.mark.parametrize("name", consumers.BY_FILE)
def test_a_real_consumer_of_each_format(folder, uneven, name):
    jitstack("convert", "-o", name, uneven, cwd=folder)
    assert consumers.BY_FILE[name](folder / name) == pytest.approx({"a.B.heavy": 900, "a.B.light": 100})


def test_the_flame_graph(uneven):
    frames = ElementTree.fromstring(jitstack("convert", "-f", "svg", uneven).stdout).iterfind("{*}svg")
    widths = {frame[0].text.split(") ")[0]: frame.get("width") for frame in frames}
    assert widths["a.B.light (100 samples, 10.00%"] == "10.00000%"


def test_a_slice_of_a_trace_lasts_as_long_as_the_overruns_of_its_sample(folder):
    steps = [("a.B.first", 1, 1), ("a.B.late", 11, 10), ("a.B.last", 12, 1)]
    path = write_jsonl(folder / "p.jsonl", [samples(1, java_frame(name, 1), time=time * PERIOD, weight=periods * PERIOD)[0]
                                            for name, time, periods in steps])
    events = json.loads(jitstack("convert", "-f", "trace", path).stdout)["traceEvents"]
    assert [(event["ts"], event["dur"]) for event in events if event["ph"] == "X"] == [
        (5000, 5000), (10000, 50000), (60000, 5000)]


def test_folded_stacks_keep_a_function_whose_stacks_are_many_and_light(folder):
    light = [samples(1, java_frame("a.B.light", 1), java_frame(f"a.B.leaf{i}", 1), weight=1)[0] for i in range(900)]
    stacks = folded(folder, write_jsonl(folder / "p.jsonl", light + samples(100, java_frame("a.B.heavy", 1), weight=81)))
    assert (len(stacks), sum(stacks.values()), stacks["a.B.heavy"]) == (901, 1000, 900)


def test_folded_stacks_keep_the_shares_of_a_few_samples(folder):
    few = samples(1, java_frame("a.B.light", 1), weight=3) + samples(1, java_frame("a.B.heavy", 1), weight=7)
    assert folded(folder, write_jsonl(folder / "p.jsonl", few)) == {"a.B.light": 30, "a.B.heavy": 70}


def test_diff_compares_weights_however_they_are_stored(folder, uneven):
    even = write_jsonl(folder / "even.jsonl", [each | {"weight": PERIOD} for each in uneven_samples()])
    jitstack("convert", "-o", "p.folded", uneven, cwd=folder)
    for after in (uneven, folder / "p.folded"):
        grown = document("diff", even, after)["self"][0]
        assert (grown["name"], round(grown["change"]), grown["beyond_noise"]) == ("a.B.heavy", 70, True)
    assert all(abs(each["change"]) < 1e-6 for each in document("diff", uneven, folder / "p.folded")["self"])


def test_a_few_heavy_samples_are_noise_among_many_light_ones(folder):
    chance = random.Random(1)
    light = samples(3000, java_frame("a.B.light", 1), weight=PERIOD)
    for _ in range(10):
        for name in ("a", "b"):
            heavy = [samples(1, java_frame(f"a.B.f{chance.randrange(3)}", 1), weight=300 * PERIOD)[0]
                     for _ in range(100) if chance.random() < 0.1]
            write_jsonl(folder / name, light + heavy)
        assert "Nothing changed" in jitstack("diff", "a", "b", cwd=folder).stdout


def test_time_from_the_kernels_accounting_adds_no_noise(folder):
    for name, slow in (("a", 200), ("b", 600)):
        unsampled = samples(1, {"name": "[unsampled: kernel]", "runtime": "kernel"}, weight=1000 * PERIOD)
        write_jsonl(folder / name, samples(slow, java_frame("a.B.slow", 1)) + unsampled)
    assert [each["beyond_noise"] for each in document("diff", "a", "b", cwd=folder)["self"]] == [True, True]


def test_pprof_has_columns_for_each_event(folder):
    faults = samples(7, java_frame("a.B.touch", 1), event="page-faults", weight=3)
    jitstack("convert", "-o", "p.pprof", write_jsonl(folder / "p.jsonl", faults + uneven_samples()), cwd=folder)
    raw = consumers.go_pprof(folder / "p.pprof", "-raw")
    assert "samples/count cpu/nanoseconds[dflt] page-faults/count page-faults_samples/count" in raw
    assert sorted(tuple(map(int, row.split())) for row in re.findall(r"(?m)^((?: +\d+){4}):", raw)) == [
        (0, 0, 21, 7), (200, 900 * PERIOD, 0, 0), (800, 100 * PERIOD, 0, 0)]


@pytest.mark.parametrize("weights", [[-1], [2**62] * 2])
def test_impossible_weights_are_refused(folder, weights):
    path = write_jsonl(folder / "p.jsonl", [samples(1, weight=weight)[0] for weight in weights])
    done = jitstack("report", path, check=False)
    assert done.returncode == 1 and f"line {len(weights)}: its weight" in done.stderr


def test_slow_page_faults_get_many_samples_and_a_small_share(sampling, folder):
    jitstack("record", "-e", "page-faults", "--", compile_c(folder, "page_faults"), cwd=folder)
    report = document("report", cwd=folder)
    totals = {function["name"]: function["total"] / report["samples"] for function in report["functions"]}
    assert totals["trickle"] < 0.05 and totals["burst"] > 0.9
