"""The events `alloc` and `live` in Java: right lines and weights, and no harm to the program."""

import re
import signal
import subprocess
from collections import Counter

import pytest
import support
from support import JITSTACK, PROGRAMS, QUICK_JAVAC, TESTS, case, compile_java, java, jitstack, run, samples_of
from support.hosts import Hosts, run_round
from support.recorder import record, running, wait_for

JDKS = (11, 17, 21, 25)
TAGS = {number: mark[1] for number, line in enumerate((PROGRAMS / "java/Garbage.java").read_text().splitlines(), 1)
        if (mark := re.search(r"// @(\w+)$", line))}


def tag_of(sample):
    return next((TAGS.get(frame.get("line")) for frame in sample["frames"] if frame.get("file") == "Garbage.java"), None)


def totals(samples, event, field="weight"):
    found = Counter()
    for sample in samples:
        found[tag_of(sample)] += sample[field] if sample["event"] == event else 0
    return found


def garbage(folder, version, *flags):
    return [*compile_java(folder, java(version), "Garbage"), "-Xmx256m", "-Xmn32m", *flags, "Garbage"]


def printed_bytes(output):
    words = output.splitlines()[-1].split()
    return dict(zip(words[::2], map(int, words[1::2])))


@pytest.mark.parametrize("version", [case(version == 25, version) for version in JDKS])
def test_each_phase_has_the_bytes_that_it_allocated(folder, version):
    program = TESTS / "phases/Phases.java"
    run(java(version).resolve().with_name("javac"), *QUICK_JAVAC, "-d", folder, program)
    record(folder, "-e", "alloc", "-F", 499, "--", java(version), "-cp", folder, "Phases", "allocs", 3)
    support.judge("phases/score.py", samples_of(folder), "allocs", program, "--log", folder / "phases.tsv", "--need", 93)


@pytest.mark.parametrize("version", [case(version == 17, version) for version in JDKS])
def test_small_and_large_objects_in_turn_have_their_bytes_counts_and_types(folder, version):
    true = printed_bytes(record(folder, "-e", "alloc", "-F", 999, "--", *garbage(folder, version), "mixed", 2).stdout)
    samples = [sample for sample in samples_of(folder) if tag_of(sample)]
    found, objects = totals(samples, "alloc"), totals(samples, "alloc", "objects")
    print({tag: f"{100 * found[tag] / true[tag]:.0f}%" for tag in true})
    for tag, size in (("small", 32), ("medium", 20_000), ("large", 600_000)):
        assert found[tag] == pytest.approx(true[tag], rel=0.1)
        assert objects[tag] == pytest.approx(true[tag] / size, rel=0.1)
    assert {(tag_of(sample), sample["type"], sample["frames"][0]["name"]) for sample in samples} == {
        ("small", "int[]", "Garbage.mix"), ("medium", "byte[]", "Garbage.mix"), ("large", "long[]", "Garbage.mix")}


COLLECTORS = [(17, "G1"), (11, "Parallel"), (21, "Serial"), (25, "G1"), (17, "Z"), (25, "Z"), (21, "Shenandoah")]


def flags_for(collector):
    """So short a run would have too few of ZGC's major cycles."""
    return [f"-XX:+Use{collector}GC", *["-XX:ZCollectionInterval=0.3"] * (collector == "Z")]


@pytest.mark.parametrize("version, collector", [case(pair == COLLECTORS[0], *pair) for pair in COLLECTORS])
def test_a_leak_of_one_percent_heads_the_report(folder, version, collector):
    command = garbage(folder, version, *flags_for(collector))
    # The objects of the last two collections do not count yet, and ZGC has the fewest.
    seconds = 10 if collector == "Z" else 3
    leaked = printed_bytes(record(folder, "-e", "live", "-F", 999, "--", *command, "leak", seconds).stdout)["leak"]
    found = totals(samples_of(folder), "live")
    print(found, leaked)
    assert leaked / 2 < found["leak"] < leaked * 2 and found["leak"] > 0.8 * found.total()
    assert TAGS[int(re.search(r"Garbage.java:(\d+)", jitstack("report", cwd=folder).stdout)[1])] == "leak"


@pytest.mark.parametrize("version, collector", [case(pair == COLLECTORS[3], *pair) for pair in COLLECTORS])
def test_without_the_leak_next_to_nothing_stays(folder, version, collector):
    record(folder, "-e", "alloc,live", "-F", 999, "--", *garbage(folder, version, *flags_for(collector)), "tidy", 2)
    samples = samples_of(folder)
    live = totals(samples, "live")
    assert live["leak"] + live["garbage"] == 0 and live.total() < totals(samples, "alloc").total() / 1000, live


@pytest.mark.full
def test_the_latest_stretch_has_the_leak_of_that_stretch(folder):
    command = [*garbage(folder, 17), "leak", 16]
    leaked = printed_bytes(record(folder, "--last", 4, "-e", "live", "-F", 999, "--", *command).stdout)["leak"]
    found = totals(samples_of(folder), "live")
    print(found, leaked)
    assert leaked / 10 < found["leak"] < leaked / 2 and found["leak"] > 0.8 * found.total()


@pytest.mark.full
def test_a_leak_keeps_its_weight_when_more_objects_are_sampled_between_collections_than_can_be_tracked(folder):
    command = [*compile_java(folder, java(), "Garbage"), "-XX:+UseSerialGC", "-Xmx1300m", "-Xmn1100m", "Garbage", "leak", 12]
    leaked = printed_bytes(record(folder, "-e", "live", "-F", 2000, "--", *command).stdout)["leak"]
    assert leaked / 4 < totals(samples_of(folder), "live")["leak"] < leaked * 2


def test_jdk_8_says_that_it_cannot_and_records_the_other_events(folder):
    done = record(folder, "-e", "cpu-clock,alloc", "--", *garbage(folder, 8), "mixed", 0.5)
    assert done.stderr.count("that takes JDK 11 or later") == 1
    assert {sample["event"] for sample in samples_of(folder)} == {"cpu-clock"}


def test_a_recording_without_a_collection_says_so_and_starts_none(folder):
    command = [*compile_java(folder, java(), "Renaming"), "-Xmn64m", "-Xlog:gc", "Renaming", 0.1]
    done = record(folder, "-e", "live", "--", *command)
    assert "collected garbage too seldom" in done.stderr and "Pause" not in done.stdout


def test_the_capability_is_shared_with_other_agents_in_turn(folder):
    headers = java().resolve().parents[1] / "include"
    run("cc", "-shared", "-fPIC", f"-I{headers}", f"-I{headers / 'linux'}",
        PROGRAMS / "native/rival_agent.c", "-o", folder / "rival.so")
    with running(*garbage(folder, 17), "mixed", 100, cwd=folder) as jvm:
        jvm.stdout.readline()
        record(folder, "-e", "alloc", "-d", 0.5, "-p", jvm.pid)
        assert totals(samples_of(folder), "alloc")["medium"] > 0
        loading = run(java().resolve().with_name("jcmd"), jvm.pid, "JVMTI.agent_load", folder / "rival.so")
        assert "return code: 0" in loading.stdout
        assert "another agent samples" in record(folder, "-e", "cpu-clock,alloc", "-d", 0.3, "-p", jvm.pid).stderr


def record_rounds(host, folder, rounds):
    """Has the host run while a recorder takes both events. Returns the rounds' checksums."""
    with running(JITSTACK, "record", "-e", "alloc,live", "-F", 999, "-p", host.pid, cwd=folder,
                 stderr=subprocess.PIPE) as recorder:
        while (line := recorder.stderr.readline()) and "Ctrl-C" not in line:
            continue
        checksums = [run_round(host, 6) for _ in range(rounds)]
        recorder.send_signal(signal.SIGINT)
        recorder.wait(60)
    return checksums


@pytest.mark.parametrize("recordings", [case(True, 4), case(False, 30)])
def test_the_agents_memory_stays_flat_over_many_recordings(folder, recordings):
    hosts, heaps = Hosts(folder), []
    with hosts.start("jvm", folder / "run", "-Xcheck:jni", fault="none 0", options="paused") as host:
        run_round(host, 1)
        for _ in range(recordings):
            record_rounds(host, folder, 3)
            heaps.append(int.from_bytes((folder / "run/heap").read_bytes(), "little"))
        references = run(java().resolve().with_name("jcmd"), host.pid, "Thread.print").stdout
    assert any(sample["event"] == "alloc" for sample in samples_of(folder))
    assert heaps[-1] <= heaps[1] + 4096 and "weak refs: 0" in references


@pytest.mark.full
@pytest.mark.parametrize("number", [int(1.7 ** power) for power in range(2, 20)])
def test_the_host_runs_on_when_one_of_the_agents_allocations_fails(folder, number):
    hosts = Hosts(folder)
    with hosts.start("jvm", folder / "bare", with_agent=False) as bare:
        expected = [run_round(bare, copies) for copies in (1, 6, 6)]
    with hosts.start("jvm", folder / "run", fault=f"allocation {number}", options="paused") as host:
        assert [run_round(host, 1), *record_rounds(host, folder, 2)] == expected


def test_a_killed_recorder_leaves_the_jvm_ready_for_the_next(folder):
    with running(*garbage(folder, 25), "leak", 100, cwd=folder) as jvm:
        jvm.stdout.readline()
        with running(JITSTACK, "record", "-e", "alloc,live", "-o", "killed", "-p", jvm.pid, cwd=folder):
            wait_for(lambda: "record" in jitstack("ctl", jvm.pid, "status", check=False).stdout)
        wait_for(lambda: "record" not in jitstack("ctl", jvm.pid, "status").stdout)
        record(folder, "-e", "alloc,live", "-d", 1, "-p", jvm.pid)
    assert totals(samples_of(folder), "alloc")["garbage"] > 0
