"""A virtual thread's stack is whole though most of it lies in the heap, in recordings and in `bt`."""

import re
import signal

import pytest
from support import QUICK_JAVAC, case, compile_java, java, jitstack, judge_truth, names, run, samples_of, share
from support.backtraces import allow_cores, as_a_trace, backtraces, require_cores
from support.recorder import record, running, truth_program

GAP = "[virtual thread's older frames]"


def assert_whole_and_named(folder):
    working = [sample for sample in samples_of(folder) if names(sample)[:2] == ["Virtual.work", "Virtual.descend"]]

    def is_whole(sample):
        lines = [frame["line"] for frame in sample["frames"] if frame["name"] == "Virtual.descend"]
        return lines[1:] == [10] * 200 and sample["end"] == "root" and GAP not in names(sample)

    assert all(is_whole(sample) or GAP in names(sample) for sample in working)
    # A carrier's first samples may come before the recorder has heard of it.
    assert share(working[len(working) // 10:], is_whole) >= 99
    assert share(list(filter(is_whole, working)),
                 lambda sample: sample["thread"] == "a virtual thread with a long name") >= 95


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version, sampler, flag", [
    case(True, 25, "perf", "-Xmixed"), case(True, 21, "timer", "-Xint"), case(False, 21, "perf", "-XX:+UseZGC"),
    case(False, 25, "timer", "-XX:+UseZGC"), case(False, 25, "perf", "-XX:+UseCompactObjectHeaders"),
    case(False, 21, "perf", "-XX:TieredStopAtLevel=1")])
def test_a_sample_has_the_frames_in_the_heap_and_the_virtual_threads_name(folder, version, sampler, flag):
    command = [*compile_java(folder, java(version), "Virtual"), flag, "Virtual", 2]
    record(folder, "-F", 499, "--sampler", sampler, "--", *command)
    assert_whole_and_named(folder)


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version", [case(version == 21, version) for version in (21, 25)])
def test_so_has_one_of_each_attach(folder, version):
    with running(*compile_java(folder, java(version), "Virtual"), "Virtual", 100, cwd=folder) as jvm:
        jvm.stdout.readline()
        for _ in range(2):
            record(folder, "-F", 499, "-d", 1, "-p", jvm.pid)
            assert_whole_and_named(folder)


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version, seed", [case(True, 25, 1), case(False, 21, 2), case(False, 25, 3)])
def test_the_truth_program_is_exact_in_a_virtual_thread_that_keeps_yielding(folder, version, seed):
    runtime, *arguments = truth_program("java", folder, java(version), seed)
    # No line moves. A call through C pins the thread, so the yields are near the root too.
    for layer in (1, 3, 6):
        path = folder / f"truth/Layer{layer}.java"
        text = re.sub(r"(static int truth_\w+\(.*\) \{)", r"\1 if (++calls % 256 == 0) Thread.yield();", path.read_text())
        path.write_text(text.replace("{", "{ static int calls;", 1))
    path = folder / "truth/Layer0.java"
    path.write_text(re.sub(r"args\) \{ (truth_main.*); \}",
                           r"args) throws Exception { Thread.ofVirtual().start(() -> \1).join(); }",
                           path.read_text()))
    run(runtime.resolve().with_name("javac"), *QUICK_JAVAC, "-d", folder / "truth", *folder.glob("truth/*.java"))
    record(folder, "-F", 499, "--", runtime, "-Djdk.virtualThreadScheduler.parallelism=1",
           "-Djdk.virtualThreadScheduler.maxPoolSize=1", *arguments, 4)
    # Between two mounts the carrier runs code of its own, and a sample of kernel time sends no signal.
    mounted = [sample for sample in samples_of(folder)
               if {GAP, "jdk.internal.vm.Continuation.enter"} & set(names(sample))
               and sample["frames"][0]["runtime"] != "kernel"]
    judge_truth(folder / "truth", mounted, "--need", 99)


def assert_shows_virtual_threads(threads, trace):
    by_name = {thread["thread"]: thread for thread in threads if "virtual_thread" in thread and thread["tid"] < 0}
    assert sorted(by_name) == ["pooled-1", "pooled-2", "sleeper"]
    expected = [(name, int(line)) for name, line in (frame.split() for frame in trace.strip().split(","))]
    ours = as_a_trace([frame for frame in by_name["sleeper"]["frames"] if frame.get("file") == "Parking.java"])
    assert len(ours) > 200 and ours == expected[[name for name, _ in expected].index("pause"):][:len(ours)]
    first, second = by_name["pooled-1"], by_name["pooled-2"]
    assert first["waits_for"]["holder_virtual_thread"] == second["virtual_thread"]
    assert first["deadlock"] == second["deadlock"]
    [carrier] = [thread for thread in threads if "Parking.spin" in names(thread)]
    assert "virtual_thread" in carrier and names(carrier).count("Parking.descend") == 201 and carrier["end"] == "root"


@pytest.mark.parametrize("version, flag, source", [
    case(True, 25, "-XX:+UseG1GC", "live"), case(True, 21, "-XX:+UseSerialGC", "core"), case(False, 25, "-Xint", "live"),
    case(False, 21, "-Xint", "live"), case(False, 25, "-XX:+UseZGC", "live"), case(False, 25, "-XX:+UseSerialGC", "core")])
def test_bt_lists_parked_virtual_threads_and_their_deadlock(folder, version, flag, source):
    small = "-Xmx32m", "-XX:ReservedCodeCacheSize=16m", "-XX:CompressedClassSpaceSize=16m"
    with running(*compile_java(folder, java(version), "Parking"), *small, "-Xbatch", flag, "Parking", cwd=folder,
                 preexec_fn=allow_cores) as jvm:
        trace, _ = jvm.stdout.readline(), jvm.stdout.readline()
        target = ["-p", jvm.pid]
        if source == "core":
            require_cores()
            jvm.send_signal(signal.SIGABRT)
            jvm.wait(120)
            target = [next(folder.glob("core*"))]
        threads, text = backtraces(*target), jitstack("bt", *target).stdout
    for core in folder.glob("core*"):
        core.unlink()
    assert_shows_virtual_threads(threads, trace)
    assert '"sleeper"\n' in text and '"pooled-1" is parked for' in text[text.index("\nDeadlock:\n  virtual thread #"):]
