"""`jitstack record -e wall`, and the waits in what stock perf records."""

import collections
import json
import os
import re
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, TESTS, case, jitstack, names, run
from support.recorder import NOBODY, compile_c, copy_of_build, record, running

PHASES = {"java": "Phases.java", "js": "phases.js", "ruby": "phases.rb"}
RUNTIMES = {"java": support.java, "js": support.node, "ruby": support.ruby}


@pytest.fixture(scope="module")
def program(sampling, tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("waits"), "waits", "-fno-omit-frame-pointer")


def samples_in(folder, recording="jitstack.rec"):
    return support.samples_of(folder, recording)


def waits_in(folder, recording="jitstack.rec"):
    return [sample for sample in samples_in(folder, recording) if sample["event"] == "off-cpu"]


def weight(samples):
    return sum(sample["weight"] for sample in samples)


def within(samples, function):
    return [sample for sample in samples if function in names(sample)]


def main_kind(waits):
    """The kind that most of the time has, apart from waiting for a processor, which depends on the machine's load."""
    totals = collections.Counter()
    for wait in waits:
        totals[wait["wait"]] += wait["weight"]
    del totals["runnable"]
    return totals.most_common(1)[0][0]


def at_mark(samples, source, mark):
    """The samples whose innermost frame in that file is at the line with the comment "@MARK"."""
    [line] = [number for number, text in enumerate(source.read_text().splitlines(), 1) if text.endswith(f" @{mark}")]
    return [sample for sample in samples if line == next(
        (frame.get("line") for frame in sample["frames"] if Path(frame.get("file", "")).name == source.name), None)]


def phases_command(folder, language, version):
    runtime, source = RUNTIMES[language](version), Path(shutil.copy(TESTS / "phases" / PHASES[language], folder))
    if language != "java":
        return [runtime, source]
    run(runtime.resolve().with_name("javac"), *support.QUICK_JAVAC, "-d", folder, source)
    return [runtime, "-cp", folder, "Phases"]


def judge_phases(folder, language, need):
    support.judge("phases/score.py", samples_in(folder), "waits", folder / PHASES[language], "--log", folder / "phases.tsv",
                  "--need", need)


@pytest.mark.parametrize("language, version", [
    case(True, "java", 17), case(False, "java", 8), case(False, "java", 25), case(True, "js", 20), case(False, "js", 26),
    case(True, "ruby", "3.1"), case(False, "ruby", "4.0")])
def test_each_line_gets_its_wall_clock_time(sampling, folder, language, version):
    """JDK 8 takes a twentieth of a second to link its first lambda, on a marked line but outside the program's timing."""
    seconds = 24 if version == 8 else 8
    record(folder, "-e", "wall", "-F", 499, "--", *phases_command(folder, language, version), "waits", seconds)
    judge_phases(folder, language, 95)


@pytest.mark.parametrize("language, version", [case(False, "java", 17), case(False, "js", 20), case(True, "ruby", "3.1")])
def test_so_it_does_for_an_ordinary_user_with_timers(open_folder, language, version):
    command = phases_command(open_folder, language, version)
    program = copy_of_build(open_folder)
    os.chmod(open_folder, 0o777)
    record(open_folder, "-e", "wall", "--sampler", "timer", "--", *command, "waits", 6, prefix=NOBODY, program=program)
    judge_phases(open_folder, language, 88)


def test_the_weights_of_a_thread_add_up_to_its_lifetime(program, folder):
    lifetimes = record(folder, "-e", "wall", "--", program, "lifetimes", 2).stdout.splitlines()
    samples = samples_in(folder)
    assert len(lifetimes) == 3
    for tid, lifetime in (map(int, line.split()) for line in lifetimes):
        assert weight(sample for sample in samples if sample["tid"] == tid) == pytest.approx(lifetime, rel=0.03)


def test_time_is_conserved_when_switches_are_lost(program, folder):
    """A stopped recorder's rings overflow."""
    with running(JITSTACK, "record", "-e", "wall", "--", program, "switching", 2.5, cwd=folder) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        for action in (signal.SIGSTOP, signal.SIGCONT):
            time.sleep(0.3 if action == signal.SIGSTOP else 1.5)
            recorder.send_signal(action)
        assert recorder.wait(60) == 0
    samples = samples_in(folder)
    assert weight(samples) == pytest.approx(2 * 2.5e9, rel=0.05)


def test_no_blocking_call_ends_early(program, folder):
    calls, disturbed = map(int, record(folder, "-e", "wall", "-F", 999, "--", program, "patient", 1).stdout.split())
    assert calls > 20 and not disturbed
    assert len(within(waits_in(folder), "be_patient")) > 20


def test_waits_that_are_too_short_to_be_seen_are_weighed_by_their_time(program, folder):
    """Ten of 150 microseconds alternate with one of 1500. By their number, the brief ones would have 91%."""
    record(folder, "-e", "wall", "--", program, "brief", 2)
    sleeps = [wait for wait in waits_in(folder) if wait["wait"] == "sleep"]
    brief, longer = (weight(within(sleeps, name)) for name in ("often_and_briefly", "seldom_and_longer"))
    assert brief / (brief + longer) == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("events", ["cpu-clock", "wall"])
def test_a_recording_does_not_grow_with_the_rate_of_switches(program, folder, events):
    switches = int(record(folder, "-e", events, "--keep-stacks", "--", program, "switching", 1).stdout.split()[-1])
    records = support.perf(folder, "report", "-i", "jitstack.rec/perf.data", "--stats").stdout
    assert int(re.search(r"TOTAL events: +(\d+)", records)[1]) < 6000
    assert switches > 100


@pytest.mark.parametrize("events", ["wall", "off-cpu"])
def test_a_wait_that_spans_the_recording_is_one_sample_with_its_whole_stack(program, folder, events):
    with running(program, "blocked", 60) as blocked:
        assert blocked.stdout.readline() == "ready\n"
        record(folder, "-e", events, "-d", 0.5, "-p", blocked.pid)
    samples = samples_in(folder)
    assert events == "wall" or {sample["event"] for sample in samples} == {"off-cpu"}
    for function, kind in (("at_lock", "lock"), ("at_pipe", "io"), ("in_sleep", "sleep"), ("above_growing_frame", "io"),
                           ("above_large_frame", "io")):
        [wait] = [sample for sample in within(samples, function) if sample.get("wait") == kind]
        assert wait["weight"] > 0.4e9 and wait["end"] == "root"
        assert function == "above_growing_frame" or not any(frame.get("approximate") for frame in wait["frames"])


def test_a_thread_without_a_processor_is_runnable_where_it_computes(program, folder):
    processor = min(os.sched_getaffinity(0))
    rivals = f"{program} lifetimes 1 & {program} lifetimes 1; wait"
    record(folder, "-e", "off-cpu", "--", "taskset", "-c", processor, "sh", "-c", rivals)
    waits = within(waits_in(folder), "compute")
    assert weight(waits) > 0.5e9 and {wait["wait"] for wait in waits} == {"runnable"}


@pytest.mark.parametrize("version, sampler", [case(True, 17, "perf"), case(False, 17, "timer"), case(False, 8, "perf"),
                                              case(False, 25, "perf")])
def test_kinds_of_waits_in_java(sampling, folder, version, sampler):
    command = support.compile_java(folder, support.java(version), "Waits")
    record(folder, "-e", "wall", "--sampler", sampler, "--", *command, "-Xmx64m", "-XX:+UseSerialGC", "Waits", 1.5)
    waits, source = waits_in(folder), PROGRAMS / "java/Waits.java"
    kinds = {"monitor": "lock", "pool": "lock", "pipe": "io", "sleep": "sleep", "allocation": "gc"}
    assert {mark: main_kind(at_mark(waits, source, mark)) for mark in kinds} == kinds
    for thread in ("pool-worker", "own-worker", "Finalizer", "Reference Handler", "Signal Dispatcher", "jitagent"):
        assert main_kind(wait for wait in waits if wait["thread"] == thread) == "idle", thread


@pytest.mark.parametrize("version", [case(True, "3.1"), case(False, "3.3"), case(False, "4.0")])
def test_kinds_of_waits_in_ruby(sampling, folder, version):
    source = PROGRAMS / "ruby/waits.rb"
    record(folder, "-e", "wall", "--", support.ruby(version), source, 2)
    waits = waits_in(folder)
    kinds = {"lock": "lock", "pool": "lock", "pipe": "io", "sleep": "sleep", "worker": "idle", "gvl": "gvl"}
    assert {mark: main_kind(at_mark(waits, source, mark)) for mark in kinds} == kinds


@pytest.mark.parametrize("version", [case(True, 20), case(False, 26)])
def test_an_event_loop_is_idle_only_between_callbacks(sampling, folder, version):
    script = """setTimeout(function blocking() {
                    require('child_process').execSync('sleep 0.3');
                    setTimeout(() => {}, 300);
                }, 300)"""
    record(folder, "-e", "wall", "--", support.node(version), "-e", script)
    waits = waits_in(folder)
    blocked = max(within(waits, "blocking"), key=lambda wait: wait["weight"])
    assert blocked["wait"] == "io" and blocked["weight"] > 0.25e9
    idle = [wait for wait in waits if wait["tid"] == blocked["tid"] and wait["wait"] == "idle" and wait["weight"] > 0.1e9]
    assert [wait["time"] < blocked["time"] for wait in idle] == [True, False]


@pytest.mark.parametrize("options, message", [
    (["-e", "cycles,page-faults"], "cycles and page-faults cannot be combined"),
    (["-e", "wall", "-e", "task-clock"], "cpu-clock and task-clock cannot be combined"),
    (["-e", "wall,"], "an event's name is missing"),
    (["-e", "off-cpu:u"], "unknown event off-cpu:u"),
    (["-e", "page-faults,off-cpu", "--sampler", "timer"], "the timer sampler measures CPU time")])
def test_events_that_do_not_go_together_are_refused_before_the_program_starts(folder, options, message):
    done = record(folder, *options, "--", "touch", "started", check=False)
    assert done.returncode and message in done.stderr and done.stderr.count("\n") == 1
    assert not list(folder.iterdir())


def test_a_plain_recording_that_mostly_waited_suggests_recording_waits(program, folder):
    def summary(*options):
        record(folder, *options, "--", program, "patient", 1.2)
        done = jitstack("report", cwd=folder)
        return done.stdout + done.stderr
    assert "-e wall" in summary()
    assert "-e wall" not in summary("-e", "wall")


def test_a_summary_of_switches_tells_how_long_threads_did_not_run(program, folder):
    lifetimes = record(folder, "--", program, "lifetimes", 1).stdout.split()[1::2]
    idle = json.loads(jitstack("report", "--json", cwd=folder).stdout)["health"]["idle_time"]
    lifetime_of_main = max(map(int, lifetimes))
    assert idle + weight(samples_in(folder)) == pytest.approx(sum(map(int, lifetimes)) + lifetime_of_main, rel=0.1)


@pytest.mark.parametrize("event", ["context-switches", "sched:sched_switch"])
def test_stock_perfs_samples_at_switches_become_waits(program, folder, event):
    perf = ["perf", "record", "-q", "-N", "-k", 1, "-e", event, "-c", 1, "--switch-events", "--call-graph", "dwarf",
            "-o", "perf.data"]
    if os.geteuid() or run(*perf, "true", cwd=folder, check=False).returncode:
        pytest.skip(f"perf cannot sample {event} here: it takes root, and for a tracepoint a mounted tracefs")
    run(*perf, "--", program, "blocked", 0.5, cwd=folder)
    samples = samples_in(folder, "perf.data")
    assert {sample["event"] for sample in samples} == {"off-cpu"}
    for function, kind in (("at_lock", "lock"), ("at_pipe", "io"), ("in_sleep", "sleep")):
        assert main_kind(within(samples, function)) == kind and weight(within(samples, function)) > 0.3e9
    jitstack("inject", "-i", "perf.data", "-o", "injected.data", cwd=folder)
    count = [len(support.perf(folder, "script", "-i", name, "-G", "-F", "tid").stdout.split())
             for name in ("perf.data", "injected.data")]
    assert count[0] == count[1] > 0


def off_cpu_file(has_raw_data, waits):
    """What `perf record --off-cpu` writes into a pipe, for waits of (time, length). From 6.16 on they are raw data."""
    ip, tid, time, callchain, period, raw = 1, 2, 4, 32, 256, 1024
    software, bpf_output, user_context = 1, 10, 2 ** 64 - 512

    def record_of(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body
    fields = ip | tid | time | period | (raw if has_raw_data else callchain)
    data = b"PERFILE2" + struct.pack("<Q", 16)
    data += record_of(64, struct.pack("<IIQQQ32xQ", software, 64, bpf_output, 1, fields, 7))
    data += record_of(78, struct.pack("<QQ16s", 2, 7, b"offcpu-time"))
    chain = struct.pack("<4Q", 3, user_context, 0x1000, 0x2000)
    for when, length in waits:
        if has_raw_data:
            embedded = struct.pack("<IIQ", 7000001, 7000002, length) + chain + bytes(12)
            data += record_of(9, struct.pack("<QIIQQI", 0, 0, 0, when, 1, len(embedded)) + embedded)
        else:
            data += record_of(9, struct.pack("<QIIQQ", 0x1000, 7000001, 7000002, when, length) + chain)
    return data


@pytest.mark.parametrize("has_raw_data", [False, True])
def test_the_samples_of_perfs_own_off_cpu_mode_become_waits(folder, has_raw_data):
    time_of_sums = 2 ** 64 - 2 ** 32
    (folder / "perf.data").write_bytes(off_cpu_file(has_raw_data, [(9_000_000_000, 600_000_000), (time_of_sums, 5_000_000)]))
    assert [(wait["tid"], wait.get("time", 0), wait["weight"], [frame["address"] for frame in wait["frames"]])
            for wait in waits_in(folder, "perf.data")] == [(7000002, 8_400_000_000, 600_000_000, ["0x1000", "0x2000"]),
                                                           (7000002, 0, 5_000_000, ["0x1000", "0x2000"])]
