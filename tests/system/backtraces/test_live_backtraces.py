"""`jitstack bt -p` on running processes."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
import support
from support import JITSTACK, case, jitstack
from support.backtraces import VERSIONS, assert_same_frames, backtraces, hanging, managed, runtime_of, thread_in, trouble
from support.recorder import (children_of, compile_c, leaves_without_an_agent, running, truth_program, wait_for,
                              wait_until_warm)


@pytest.mark.parametrize("language, version, flags, count", [
    *(case(False, language, version, [], 200) for language, versions in VERSIONS.items() for version in versions),
    *(case(False, "ruby", version, ["--yjit"], 200) for version in VERSIONS["ruby"]),
    ("java", 17, [], 100), ("js", 20, [], 100), ("ruby", "4.0", ["--yjit"], 100)])
def test_truth(folder, language, version, flags, count):
    runtime, *arguments = truth_program(language, folder, runtime_of(language, version))
    with running(runtime, *flags, *arguments, 1200, cwd=folder) as process:
        wait_until_warm(folder)
        threads = [thread for _ in range(count) for thread in backtraces("-p", process.pid)]
    support.judge_truth(folder / "truth", threads, "--need", 97, *leaves_without_an_agent(version))


def states(pid):
    return {(task / "stat").read_text().rsplit(")", 1)[1].split()[0] for task in Path(f"/proc/{pid}/task").iterdir()}


@pytest.mark.parametrize("language", VERSIONS)
def test_the_journal_and_the_vms_memory_give_the_same_frames(folder, sampling, language):
    """The process spins in C for as long as it has input, so its samples and its backtrace have one stack."""
    def essence(thread):
        kept = ("name", "signature", "file", "line", "runtime", "kind", "tier")
        callers = thread["frames"][support.names(thread).index("trouble_in_c") + 1:]
        return [[frame.get(key) for key in kept] for frame in callers]

    command = trouble(folder, language, flags=["--no-concurrent-recompilation"] * (language == "js"))
    with hanging(folder, [JITSTACK, "record", "-F", 999, "--", *command]) as (recorder, trace):
        pid, = children_of(recorder.pid)
        from_memory = thread_in(backtraces("-p", pid), "trouble_in_c")
        recorder.stdin.write("x" * 500_000)
        recorder.stdin.close()
        assert recorder.wait(60) == 0
    sampled = [sample for sample in support.samples_of(folder) if "trouble_in_c" in support.names(sample)
               and any(name.endswith("serve") for name in support.names(sample))]
    assert_same_frames(managed(from_memory), trace)
    assert len(sampled) > 10 and all(essence(sample) == essence(from_memory) for sample in sampled)


def test_a_process_runs_on_with_its_signals_when_jitstack_is_killed(folder):
    """The program counts queued signals. Each look at it is killed at the moment that it has stopped it."""
    with running(compile_c(folder, "signal_counter", "-pthread"), stdin=subprocess.PIPE) as counter:
        counter.stdout.readline()
        caught_stopped = sent = 0
        while caught_stopped < 10:
            with running(JITSTACK, "bt", "-p", counter.pid, stderr=subprocess.DEVNULL) as look:
                stopped = False
                while not stopped and look.poll() is None:
                    counter.send_signal(signal.SIGRTMIN)
                    sent += 1
                    stopped = Path(f"/proc/{counter.pid}/stat").read_text().split()[2] == "t"
                look.kill()
            caught_stopped += stopped
            wait_for(lambda: states(counter.pid) <= {"R", "S"})
        jitstack("bt", "-p", counter.pid)
        counter.stdin.close()
        assert int(counter.stdout.readline()) == sent


def test_the_search_for_fibers_leaves_unused_memory_untouched(folder):
    """Ruby reserves hundreds of megabytes. Reading them would cost the process two kilobytes of page tables for each."""
    def page_tables():
        return int(re.search(r"VmPTE:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    with hanging(folder, trouble(folder, "ruby", "4.0")) as (process, _):
        before = page_tables()
        assert thread_in(backtraces("-p", process.pid), "park")["fiber"] and page_tables() - before < 100


def test_another_view_of_the_vms_library_is_not_taken_for_it(folder):
    """Ruby's crash report maps one. Here it comes first, and writable memory lies where its variables would."""
    script = """require "fiddle"
                mmap = Fiddle::Function.new(Fiddle::Handle::DEFAULT["mmap"], [Fiddle::TYPE_LONG] * 6, Fiddle::TYPE_LONG)
                read, write, fixed_and_private, anonymous = 1, 2, 0x12, 0x20
                library = File.open(File.read("/proc/self/maps")[/\\S*libruby\\S*/])
                mmap.(1 << 32, 2 * library.size, read | write, fixed_and_private | anonymous, -1, 0)
                mmap.(1 << 32, library.size, read, fixed_and_private, library.fileno, 0)
                def rest = (puts; $stdout.flush; sleep)
                rest"""
    with running(support.ruby(), "-e", script) as process:
        assert process.stdout.readline()
        assert thread_in(backtraces("-p", process.pid), "rest")["tid"] == process.pid


def test_a_stopped_process_stays_stopped(folder):
    with running("sleep", 60) as sleeper:
        wait_for(lambda: states(sleeper.pid) == {"S"})
        sleeper.send_signal(signal.SIGSTOP)
        wait_for(lambda: states(sleeper.pid) == {"T"})
        assert backtraces("-p", sleeper.pid)[0]["end"] == "root"
        wait_for(lambda: states(sleeper.pid) == {"T"})


def test_what_is_no_process_and_no_core_is_refused(folder):
    with running("true") as ended:
        ended.wait()
    (folder / "text").write_text("no core\n" * 100)
    for arguments, status, message in ((["-p", ended.pid], 1, "there is no process"), ([folder / "text"], 1, "core"),
                                       (["/bin/true"], 1, "core"), ([], 2, "name one core"),
                                       (["-f", "svg", "core"], 2, "unknown format")):
        done = jitstack("bt", *arguments, check=False)
        assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
