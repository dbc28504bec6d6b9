"""Java threads have their whole names, in recordings and in `bt`, which also says who waits for whose lock."""

import contextlib
import signal
from collections import defaultdict

import pytest
from support import PROGRAMS, case, compile_java, java, jitstack, names, run, samples_of, share
from support.backtraces import allow_cores, backtraces, managed, require_cores, thread_in
from support.recorder import record, running

JDKS = (8, 11, 17, 21, 25)
SMALL = ("-Xmx32m", "-XX:ReservedCodeCacheSize=16m", "-XX:CompressedClassSpaceSize=16m")
NAMES_BY_METHOD = {"Renaming.search": "a-long-name-of-the-pool-search",
                   "Renaming.checkout": "a-long-name-of-the-pool-checkout \U0001f6d2"}
OTHERS_NAME = "a-long-name-given-by-another-thread"


def assert_names_follow_renames(samples):
    for method, name in NAMES_BY_METHOD.items():
        own = [sample for sample in samples if method in names(sample)]
        assert share(own, lambda sample: sample["thread"] == name) == 100
    assert [sample for sample in samples if "Renaming.report" in names(sample)][-1]["thread"] == OTHERS_NAME


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version", [case(version == 25, version) for version in JDKS])
def test_a_sample_has_the_whole_name_that_its_thread_had_then(folder, version):
    command = [*compile_java(folder, java(version), "Renaming"), "-Xcheck:jni", "Renaming"]
    assert record(folder, "-F", 999, "--", *command, 1.5).stdout == run(*command, 0).stdout
    assert_names_follow_renames(samples_of(folder))


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version", [case(version == 17, version) for version in JDKS])
def test_an_attach_follows_renames_in_compiled_code_and_makes_the_jvm_print_nothing(folder, version):
    with running(*compile_java(folder, java(version), "Renaming"), "-Xbatch", "Renaming", 100, cwd=folder) as jvm:
        jvm.stdout.readline()
        record(folder, "-d", 0.7, "-F", 999, "-p", jvm.pid)
        jvm.kill()
        assert jvm.stdout.read() == ""
    assert_names_follow_renames(samples_of(folder))


@contextlib.contextmanager
def deadlocked(folder, version, *flags):
    """The process, and for each thread's name what the JVM says of it."""
    with running(*compile_java(folder, java(version), "Locks"), *SMALL, *flags, "Locks", cwd=folder, encoding="utf-8",
                 preexec_fn=allow_cores) as jvm:
        rows = [line.rstrip("\n").split("\t") for line in iter(jvm.stdout.readline, "\n") if line or pytest.fail("it ended")]
        yield jvm, {row[0]: row[1:] for row in rows}


def assert_agrees_with_the_jvm(threads, expected):
    by_name, cycles = {thread["thread"]: thread for thread in threads}, defaultdict(set)
    assert len(expected) == 10
    for name, (state, lock, holder, is_deadlocked) in expected.items():
        wait = by_name[name].get("waits_for", {})
        kind = "monitor" if state == "BLOCKED" else "parked" if "concurrent" in lock else "notification" if lock else None
        found = wait.get("kind"), wait.get("type", ""), wait.get("holder", "")
        assert found == (kind, lock.replace("[I", "int[]"), holder), name
        assert wait.get("holder_tid") == (by_name[holder]["tid"] if holder else None)
        # The JVM also counts a thread that only waits for a deadlocked one.
        assert ("deadlock" in by_name[name]) == (is_deadlocked == "true" and name != "bystander")
        cycles[by_name[name].get("deadlock")].add(name)
    assert sorted(len(members) for number, members in cycles.items() if number) == [2, 3]
    assert by_name["bystander"]["waits_for"]["object"] == by_name["transfer-between-accounts-2"]["waits_for"]["object"]


@pytest.mark.parametrize("version, flags", [
    *(case(version in (8, 25), version, "-XX:+UseG1GC") for version in JDKS),
    *(case(version == 25, version, "-XX:+UseZGC") for version in (17, 21, 25)),
    case(False, 21, "-XX:+UseZGC -XX:+ZGenerational"),
    case(False, 21, "-XX:+UnlockExperimentalVMOptions -XX:LockingMode=2"),
    case(False, 25, "-XX:+UseCompactObjectHeaders"),
    case(False, 25, "-XX:LockingMode=1"),
    case(False, 25, "-XX:+UseShenandoahGC"),
    case(False, 8, "-XX:-UseCompressedOops"),
    case(False, 17, "-XX:-UseCompressedOops -XX:-CompactStrings -XX:+UseParallelGC"),
])
def test_bt_agrees_with_the_jvm_on_locks_holders_and_deadlocks(folder, version, flags):
    with deadlocked(folder, version, *flags.split()) as (jvm, expected):
        assert_agrees_with_the_jvm(backtraces("-p", jvm.pid), expected)


@pytest.mark.parametrize("version, flag", [case((version, flag) == (17, "-Xint"), version, flag) for version in (8, 17, 25)
                                           for flag in ("-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation")])
def test_a_blocked_thread_is_at_the_line_of_its_synchronized(folder, version, flag):
    with running(*compile_java(folder, java(version), "Blocked"), "-Xbatch", flag, "Blocked", cwd=folder) as jvm:
        jvm.stdout.readline()
        top = managed(thread_in(backtraces("-p", jvm.pid), "enter"))[0]
    assert (PROGRAMS / "java/Blocked.java").read_text().splitlines()[top["line"] - 1].endswith("@monitor")


@pytest.mark.parametrize("version", [case(version == 17, version) for version in JDKS])
def test_a_core_shows_the_deadlocks(folder, version):
    require_cores()
    with deadlocked(folder, version, "-XX:+UseSerialGC") as (jvm, expected):
        jvm.send_signal(signal.SIGABRT)
        jvm.wait(120)
    core = next(folder.glob("core*"))
    threads, text = backtraces(core), jitstack("bt", core).stdout
    core.unlink()
    assert_agrees_with_the_jvm(threads, expected)
    first, second = (next(thread for thread in threads if thread["thread"] == f"transfer-between-accounts-{number}")
                     for number in (1, 2))
    sentence = (f'{first["tid"]} "{first["thread"]}" waits to lock {first["waits_for"]["object"]} (a Locks$Account), '
                f'held by thread {second["tid"]} "{second["thread"]}"\n')
    assert f"\nThread {sentence}" in text and text.count("\nDeadlock:\n") == 2
    assert f"  thread {sentence}" in text[text.index("\nDeadlock:\n"):]
