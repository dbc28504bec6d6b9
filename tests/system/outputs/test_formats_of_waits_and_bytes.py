"""Waits, allocations and live objects in each format, read by its real consumer."""

import json
import re
from collections import Counter

import pytest
from support import consumers, jitstack, samples_of
from support.profiles import folded, java_frame, samples, write_jsonl

MILLISECOND = 10**6
MAIN = java_frame("a.B.main", 1)


def at(milliseconds, name, **fields):
    return samples(1, MAIN, java_frame(f"a.B.{name}", 2), time=milliseconds * MILLISECOND, **fields)


@pytest.fixture
def profile(folder):
    """One thread runs for 100 ms, waits 300 ms for a lock, runs for 100 ms and is idle. A wait is stored when it ends."""
    running = [sample for start in (*range(1000, 1100, 5), *range(1400, 1500, 5)) for sample in at(start, "compute")]
    return write_jsonl(folder / "in.jsonl", [
        *running, *at(1100, "reserve", event="off-cpu", wait="lock", weight=300 * MILLISECOND),
        *at(1500, "take", event="off-cpu", wait="idle", weight=900 * MILLISECOND),
        *at(1010, "print", event="alloc", weight=3_000_000, objects=3000.0, type="byte[]"),
        *at(1020, "keep", event="alloc", weight=1_000_000, objects=12.5, type="long[]"),
        *at(1020, "keep", event="live", weight=1_000_000, objects=12.5, type="long[]")])


def converted(profile, name, *options):
    jitstack("convert", "-o", profile.with_name(name), *options, profile)
    return profile.with_name(name)


def test_idle_waits_stay_in_json_lines_and_elsewhere_come_on_request(folder, profile):
    assert [sample["wait"] for sample in samples_of(folder, profile) if "wait" in sample] == ["lock", "idle"]
    assert folded(folder, "--event", "off-cpu", "--idle", profile) == {
        "a.B.main;a.B.reserve;[lock]": 300_000, "a.B.main;a.B.take;[idle]": 900_000}


def test_folded_stacks_count_microseconds_and_bytes(folder, profile):
    assert folded(folder, profile) == {
        "cpu-clock;a.B.main;a.B.compute": 200_000, "off-cpu;a.B.main;a.B.reserve;[lock]": 300_000,
        "alloc;a.B.main;a.B.print;byte[]": 3_000_000, "alloc;a.B.main;a.B.keep;long[]": 1_000_000,
        "live;a.B.main;a.B.keep;long[]": 1_000_000}
    graph = consumers.flamegraph_pl(converted(profile, "p.folded", "--event", "wall"))
    assert graph == {"a.B.compute": 200_000, "[lock]": 300_000}


def test_script_has_each_weight_as_its_period(profile):
    heads = re.findall(r": +(\d+) (off-cpu|alloc|live): $", converted(profile, "p.script").read_text(), re.M)
    assert heads == [("300000000", "off-cpu"), ("3000000", "alloc"), ("1000000", "alloc"), ("1000000", "live")]


@pytest.mark.parametrize("options, first_row", [
    ([], "200ms .* a.B.compute"), (["-sample_index=off_cpu", "-tagfocus=wait=lock"], "300ms .* a.B.reserve"),
    (["-alloc_space", "-unit=B"], "3000000B .* a.B.print"), (["-alloc_objects"], "3000 .* a.B.print"),
    (["-inuse_space", "-unit=B", "-tagfocus=type=long"], "1000000B .* a.B.keep"), (["-inuse_objects"], "13 .* a.B.keep")])
def test_pprof_has_the_sample_types_of_gos_own_profiles(profile, options, first_row):
    assert re.search(rf"cum%\n +{first_row}\n", consumers.go_pprof(converted(profile, "p.pprof"), "-top", *options))


@pytest.mark.parametrize("event, period, types", [
    ("wall", "wall nanoseconds", "samples/count wall/nanoseconds[dflt]"),
    ("off-cpu", "off_cpu nanoseconds", "off_cpu_samples/count off_cpu/nanoseconds[dflt]"),
    ("alloc", "space bytes", "alloc_objects/count alloc_space/bytes[dflt]"),
    ("live", "space bytes", "inuse_objects/count inuse_space/bytes[dflt]")])
def test_pprof_of_one_event_has_the_types_that_pyroscope_names_it_by(profile, event, period, types):
    raw = consumers.go_pprof(converted(profile, "p.pprof", "--event", event), "-raw")
    assert f"PeriodType: {period}\n" in raw and f"Samples:\n{types}\n" in raw


@pytest.mark.parametrize("strategy, expected", [
    ("timing", {"a.B.compute": 40, "a.B.reserve": 60}), ("js-allocations", {"a.B.print": 3_000_000, "a.B.keep": 1_000_000}),
    ("native-retained-allocations", {"a.B.keep": 1_000_000})])
def test_firefox_has_all_in_one_thread(profile, strategy, expected):
    [thread] = consumers.ask_firefox_profiler(converted(profile, "p.json"), "thread", "functions", "--strategy", strategy)
    assert consumers.add_up((each["name"], each["selfSamples"]) for each in thread["functions"]) == expected


def test_firefox_has_a_marker_for_a_wait_and_no_cpu_time_in_it(profile):
    path = converted(profile, "p.json")
    [thread] = consumers.ask_firefox_profiler(path, "thread", "markers")
    assert [(each["markerName"], each["durationStats"]["max"]) for each in thread["byType"]] == [("lock", 300)]
    assert sum(json.loads(path.read_text())["threads"][0]["samples"]["threadCPUDelta"]) == 200_000


def test_speedscope_has_waits_in_time_order_among_cpu_samples_and_bytes_apart(profile):
    path = converted(profile, "p.speedscope.json")
    document = json.loads(path.read_text())
    found = {each["name"]: (each["unit"], [(document["shared"]["frames"][stack[-1]]["name"], weight)
                                           for stack, weight in zip(each["samples"], each["weights"])])
             for each in document["profiles"]}
    assert found == {
        "main, wall (7/7)": ("nanoseconds", [("a.B.compute", 1e8), ("[lock]", 3e8), ("a.B.compute", 1e8)]),
        "main, alloc (7/7)": ("bytes", [("byte[]", 3e6), ("long[]", 1e6)]), "main, live (7/7)": ("bytes", [("long[]", 1e6)])}
    # It shows milliseconds, and units of 2^20 and 2^10 bytes.
    assert consumers.speedscope(path) == Counter({"a.B.compute": 200, "[lock]": 300, "byte[]": 2.86, "long[]": 2 * 976.56})


def test_a_trace_has_a_wait_at_its_time_and_counts_bytes(profile):
    path = converted(profile, "p.trace.json")
    events = json.loads(path.read_text())["traceEvents"]
    [lock] = [event for event in events if event["name"] == "[lock]"]
    assert [(event["name"], event["ts"] // 1000, event["dur"] // 1000) for event in events
            if event["ph"] == "X" and event["tid"] == lock["tid"]] == [
        ("a.B.main", 1000, 500), ("a.B.compute", 1000, 100), ("a.B.reserve", 1100, 300), ("[lock]", 1100, 300),
        ("a.B.compute", 1400, 100)]
    assert [event["args"]["bytes"] for event in events if event["ph"] == "C" and event["name"] == "alloc"] == [3e6, 4e6]
    assert consumers.trace(path) == {"a.B.compute": 40, "[lock]": 60, "byte[]": 1.5, "long[]": 1.5}
