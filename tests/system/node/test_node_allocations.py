"""`record -e alloc,live` on Node: lines, weights, types and leaks, beside V8's own profiler."""

import collections
import itertools
import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, TESTS, case, fastify, jitstack, node, samples_of
from support.recorder import compile_c, record, running

PROGRAM = PROGRAMS / "node/allocating.js"
TAGS = {number: mark[1] for number, line in enumerate(PROGRAM.read_text().splitlines(), 1)
        if (mark := re.search(r"// @(\w+)$", line))}
BYTES_PER_ROUND = {"record": 96e5, "point": 32e5, "list": 80e5}
MB = 1 << 20
VERSIONS = (18, 20, 22, 24, 26)


def versions(*usual):
    return pytest.mark.parametrize("version", [case(version in usual, version) for version in VERSIONS])


def own_frame(sample, source=PROGRAM):
    return next((frame for frame in sample["frames"] if frame.get("file") == str(source)), {})


def of_event(samples, event):
    return [sample for sample in samples if sample["event"] == event]


def bytes_by_tag(samples):
    totals = collections.Counter()
    for sample in samples:
        totals[TAGS.get(own_frame(sample).get("line"))] += sample["weight"]
    return totals


def record_program(folder, version, *arguments, events="alloc,live", flags=()):
    """The higher rate gives enough samples, however fast the program is."""
    record(folder, "-e", events, "-F", 999, "--", node(version), *flags, PROGRAM, *arguments)
    return samples_of(folder)


def check_lines_and_types(samples, rounds):
    totals = bytes_by_tag(samples)
    for tag, size in BYTES_PER_ROUND.items():
        assert totals[tag] == pytest.approx(size * rounds, rel=0.25), tag
    for tag, wanted in {"record": "Object", "point": "Point", "list": "Array"}.items():
        own = [sample for sample in samples if TAGS.get(own_frame(sample).get("line")) == tag
               and not own_frame(sample).get("approximate")]
        assert support.share(own, lambda sample: sample.get("type") == wanted) > 98, tag


@versions(24)
def test_weights_add_up_to_what_each_line_allocated(folder, version):
    source = TESTS / "phases/phases.js"
    record(folder, "-e", "alloc", "-F", 499, "--", node(version), source, "allocs", 2)
    support.judge("phases/score.py", samples_of(folder), "allocs", source, "--log", folder / "phases.tsv", "--need", 90)


@versions(20)
def test_objects_of_all_sizes_are_weighed_alike(folder, version):
    totals = bytes_by_tag(record_program(folder, version, "sizes", 5, events="alloc"))
    assert [totals[tag] for tag in ("medium", "large", "huge")] == pytest.approx([400e6, 100e6, 500e6], rel=0.15)


@versions(20, 26)
def test_neighbouring_and_inlined_allocations_have_their_own_lines_and_types(folder, version):
    check_lines_and_types(record_program(folder, version, "garbage", 100, events="alloc"), 100)


@versions(20, 26)
def test_the_interpreters_allocations_have_their_own_lines(folder, version):
    """V8 does not update the frame's bytecode offset before it allocates."""
    samples = record_program(folder, version, "garbage", 10, events="alloc", flags=["--jitless"])
    own = [sample for sample in samples if own_frame(sample).get("name") in ("neighbours", "makePoint")]
    tags = {"Object": "record", "Point": "point", "Array": "list"}
    found = {(sample["type"], TAGS.get(own_frame(sample)["line"])) for sample in own if sample.get("type") in tags}
    assert found == set(tags.items())


@versions(22)
@pytest.mark.parametrize("where", [case(False, ()), case(True, ("worker",))], ids=["main", "worker"])
def test_a_leak_of_one_percent_heads_the_live_objects(folder, version, where):
    live = of_event(record_program(folder, version, "leak", 200, *where), "live")
    totals = bytes_by_tag(live)
    assert totals["leak"] > 0.8 * totals.total() and totals["leak"] > 20 * MB, totals
    assert {sample["type"] for sample in live if TAGS.get(own_frame(sample).get("line")) == "leak"} <= {"Session", "Array"}


@versions(20)
def test_a_program_without_a_leak_shows_none(folder, version):
    totals = bytes_by_tag(of_event(record_program(folder, version, "garbage", 200), "live"))
    assert set(totals) <= {None} and totals.total() < 5 * MB, totals


@versions(26)
def test_promoted_garbage_does_not_count_as_live(folder, version):
    """The cache holds 40 MB, and 1.2 GB go through it."""
    samples = record_program(folder, version, "cache", 60)
    assert bytes_by_tag(of_event(samples, "alloc"))["cached"] > 1000 * MB
    assert bytes_by_tag(of_event(samples, "live"))["cached"] < 80 * MB


@versions(24)
def test_shifted_arrays_are_safe_to_track(folder, version):
    samples = record_program(folder, version, "queues", 30, flags=["--stress-compaction", "--max-semi-space-size=1"])
    assert len(of_event(samples, "alloc")) > 100


@versions(22)
def test_v8s_own_heap_profiler_works_at_the_same_time(folder, version):
    flags = ["--heap-prof", "--heap-prof-name=own.heapprofile"]
    check_lines_and_types(of_event(record_program(folder, version, "leak", 100, flags=flags), "alloc"), 100)

    def size(part):
        return part["selfSize"] + sum(map(size, part["children"]))

    assert size(json.loads((folder / "own.heapprofile").read_text())["head"]) > 0


@versions(20)
def test_allocations_that_were_folded_before_an_attach_are_marked(folder, version):
    with running(node(version), PROGRAM, "garbage", 0, cwd=folder) as process:
        assert process.stdout.readline() == "warm\n"
        for name in ("first", "second"):
            record(folder, "-o", name, "-e", "alloc,live", "-d", 1, "-p", process.pid)
            own = [sample for sample in of_event(samples_of(folder, name), "alloc")
                   if TAGS.get(own_frame(sample).get("line")) == "record"]
            assert support.share(own, lambda sample: own_frame(sample).get("approximate")) > 95
        assert process.poll() is None


@pytest.mark.parametrize("stride", [case(True, 7), case(False, 1)])
def test_each_of_the_agents_allocations_fails_in_turn(folder, stride):
    faults = compile_c(folder, "faults", "-shared", "-fPIC")
    for number in itertools.count(0, stride):
        done = record(folder, "-o", number, "-e", "alloc,live", "--", node(), PROGRAM, "leak", 3, "worker",
                      env=os.environ | {"LD_PRELOAD": faults, "FAULT": f"allocation {number}"})
        if "fault\n" not in done.stderr:
            break
    assert number >= 20 and of_event(samples_of(folder, number), "alloc")


@pytest.mark.parametrize("version, seconds", [case(True, 24, 0.5), *(case(False, version, 15) for version in VERSIONS)])
def test_the_agents_memory_is_flat_while_workers_come_and_go(folder, version, seconds):
    """Each recording starts and stops the sampling, in the main thread and in whichever worker there is."""
    faults, peaks, rests = compile_c(folder, "faults", "-shared", "-fPIC"), [], []

    def held():
        return int.from_bytes((folder / "heap").read_bytes(), "little")

    with running(node(version), *support.node_agent(), PROGRAM, "workers", 0, cwd=folder,
                 env=os.environ | {"LD_PRELOAD": faults, "FAULT": "none 0", "JITAGENT_OPTIONS": "paused"}) as process:
        assert process.stdout.readline() == "warm\n"
        for number in range(4):
            with running(JITSTACK, "record", "-o", number, "-e", "alloc,live", "-F", 999, "-d", seconds,
                         "-p", process.pid, cwd=folder) as recorder:
                peaks.append(0)
                while recorder.poll() is None:
                    peaks[-1] = max(peaks[-1], held())
                    time.sleep(0.05)
                assert recorder.returncode == 0
            time.sleep(0.2)
            rests.append(held())
        assert process.poll() is None
    print(peaks, rests)
    assert of_event(samples_of(folder, number), "alloc")
    assert max(peaks) < 3 * MB and rests[-1] < rests[1] + MB / 4


def test_an_unknown_v8_says_so_and_records_the_other_events(folder):
    done = record(folder, "-e", "cpu-clock,alloc", "--", node(), PROGRAM, "garbage", 30,
                  env=os.environ | {"JITAGENT_OPTIONS": "publicapi"})
    assert done.stderr.count("allocations can be sampled only in Node") == 1
    assert {sample["event"] for sample in samples_of(folder)} == {"cpu-clock"}


def test_a_services_garbage_and_leak_head_the_reports(folder):
    with fastify.service(folder) as service, \
            running(JITSTACK, "record", "-e", "alloc,live", "-p", service.process.pid, cwd=folder) as recorder:
        requests = 0
        while requests < 2000:
            requests += service.load(1, "/prices", *["/visit"] * 3, "/products")
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0
    for event, tag in {"alloc": "garbage", "live": "leak"}.items():
        first = re.search(r"\S+\.js:\d+", jitstack("report", "--event", event, cwd=folder).stdout)[0]
        assert Path(first).name == f"shop.js:{fastify.LINES[tag]}"
