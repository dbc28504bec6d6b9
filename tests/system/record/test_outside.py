"""`jitstack record -p` on a process that can take no agent, and is read from outside."""

import bisect
import contextlib
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, case, names, rails, ruby, run, samples_of, share
from support.recorder import (NOBODY, children_of, compile_c, copy_of_build, cpu_time, judge_part_of_run, record, running,
                              truth_program, wait_for, wait_until_warm)

pytestmark = pytest.mark.usefixtures("sampling")
RUBIES = ["3.1", "3.2", "3.3", "3.4", "4.0"]
SPIN = "def spin = loop { 1000.times { nil } }; puts; $stdout.flush; spin"


def weight(samples):
    return sum(sample["weight"] for sample in samples)


def line_in(sample, path):
    return next((frame.get("line") for frame in sample["frames"] if Path(frame.get("file", "")).name == path.name), None)


def status(pid, field):
    return re.search(rf"{field}:\s+(\w+)", Path(f"/proc/{pid}/status").read_text())[1]


def outside_agents_of(pid):
    """Each has the process's memory open."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text() == "jit-outside\n" and f"/proc/{pid}/mem" in map(
                    os.readlink, (process / "fd").iterdir()):
                found.append(int(process.name))
    return found


@contextlib.contextmanager
def spinning_ruby(*prefix):
    with running(*prefix, ruby(), "-e", SPIN) as process:
        process.stdout.readline()
        yield process


@pytest.mark.parametrize("version, jit, sampler", [
    case((version, jit, sampler) in (("3.1", "--disable-yjit", "timer"), ("4.0", "--yjit", "perf")), version, jit, sampler)
    for version in RUBIES for jit in ("--disable-yjit", "--yjit") for sampler in ("perf", "timer")
    if (version, jit) != ("3.2", "--yjit")])
def test_truth_in_a_ruby_without_the_hook(folder, version, jit, sampler):
    program, *arguments = truth_program("ruby", folder, ruby(version))
    with running(program, jit, *arguments, 60, cwd=folder) as process:
        wait_until_warm(folder)
        before = cpu_time(process.pid)
        said = record(folder, "-d", 2, "-F", 499, "--sampler", sampler, "-p", process.pid).stderr
        used = cpu_time(process.pid) - before
    samples = samples_of(folder)
    assert "warning" not in said and 0.85 < weight(samples) / used < 1.03
    assert weight(s for s in samples if s["frames"][0]["name"].startswith("[unsampled")) < 0.05 * weight(samples)
    judge_part_of_run(folder, samples, "--need", 99)


@pytest.mark.parametrize("version, sampler", [case((version, sampler) == (17, "perf"), version, sampler)
                                              for version in (8, 11, 17, 21, 25) for sampler in ("perf", "timer")])
def test_truth_in_a_jvm_that_forbids_agents(folder, version, sampler):
    java, *arguments = truth_program("java", folder, support.java(version))
    with running(java, "-XX:+DisableAttachMechanism", *arguments, 60, cwd=folder) as process:
        wait_until_warm(folder)
        said = record(folder, "-d", 2, "-F", 499, "--sampler", sampler, "-p", process.pid).stderr
        assert "is read from outside" in said and "jitagent" not in Path(f"/proc/{process.pid}/maps").read_text()
    judge_part_of_run(folder, samples_of(folder), "--need", 98, "--marked-leaves")


@pytest.mark.parametrize("version, sampler", [case((version, sampler) == (24, "timer"), version, sampler)
                                              for version in (18, 20, 22, 24, 26) for sampler in ("perf", "timer")])
def test_truth_in_a_node_whose_inspector_cannot_open(folder, version, sampler):
    node, *arguments = truth_program("js", folder, support.node(version))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with running(node, f"--inspect-port={taken.getsockname()[1]}", *arguments, 60, cwd=folder) as process:
            wait_until_warm(folder)
            said = record(folder, "-d", 2, "-F", 499, "--sampler", sampler, "-p", process.pid).stderr
    assert "is read from outside" in said
    judge_part_of_run(folder, samples_of(folder), "--need", 98)


@pytest.mark.parametrize("version, sampler", [case((version, sampler) == ("3.1", "perf"), version, sampler)
                                              for version in RUBIES for sampler in ("perf", "timer")])
def test_waits_have_their_lines_and_kinds(folder, version, sampler):
    source = PROGRAMS / "ruby/waits.rb"
    marks = {text.split("@")[1]: number for number, text in enumerate(source.read_text().splitlines(), 1) if "@" in text}
    with running(ruby(version), source, 60) as process:
        wait_for(lambda: int(status(process.pid, "Threads")) >= 7)
        time.sleep(0.5)
        record(folder, "-e", "wall", "-d", 1, "--sampler", sampler, "-p", process.pid)
    waits = [sample for sample in samples_of(folder) if sample["event"] == "off-cpu"]
    for mark, kind in {"lock": "lock", "pool": "lock", "pipe": "io", "gvl": "gvl", "sleep": "sleep"}.items():
        found = [wait for wait in waits if line_in(wait, source) == marks[mark] and wait["wait"] == kind]
        assert weight(found) > 0.7e9 and all(wait["end"] == "root" for wait in found), mark


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_our_own_stops_are_not_taken_for_the_programs_waits(folder, sampler):
    with spinning_ruby() as process:
        record(folder, "-e", "wall", "-d", 1, "-F", 1999, "--sampler", sampler, "-p", process.pid)
    kinds = {sample["wait"] for sample in samples_of(folder) if sample["tid"] == process.pid and "wait" in sample}
    assert kinds - {"other"} == {"runnable"}


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_no_blocking_call_fails_or_is_cut_short(folder, sampler):
    extension = compile_c(folder, "fragile_calls", "-shared", "-fPIC").rename(folder / "fragile_calls.so")
    with running(ruby(), "-r", extension, "-e", "exit!", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        record(folder, "-d", 3, "-F", 2999, "--sampler", sampler, "-p", process.pid)
        process.stdin.close()
        calls, *faults = map(int, process.stdout.readline().split())
    samples = samples_of(folder)
    assert calls > 100 and faults == [0, 0, 0]
    assert all(sum(job in names(sample) for sample in samples) > 10 for job in ("wait_with_timeouts", "write_much"))


def test_a_stopped_or_killed_recorder_leaves_no_thread_stopped(folder):
    def runs_on():
        start = cpu_time(process.pid)
        return wait_for(lambda: cpu_time(process.pid) > start + 20e6)

    with spinning_ruby() as process:
        for victim in ("recorder", "outside agent"):
            attach = [JITSTACK, "record", "-F", 4999, "-o", victim, "-p", process.pid]
            with running(*attach, cwd=folder, stderr=subprocess.PIPE) as recorder:
                assert "recording" in recorder.stderr.readline()
                [agent] = outside_agents_of(process.pid)
                for _ in range(10):
                    os.killpg(recorder.pid, signal.SIGSTOP)
                    assert runs_on()
                    os.killpg(recorder.pid, signal.SIGCONT)
                os.kill(recorder.pid if victim == "recorder" else agent, signal.SIGKILL)
                wait_for(lambda: not outside_agents_of(process.pid))
                assert runs_on() and status(process.pid, "TracerPid") == "0"


def test_signals_and_the_exit_status_come_through(folder):
    script = "n = 0; trap(:USR1) { n += 1; $stdout.syswrite('.') }; $stdout.syswrite('.'); nil until n == 300; exit 7"
    with running(ruby(), "-e", script) as process:
        process.stdout.read(1)
        with running(JITSTACK, "record", "-F", 4999, "-p", process.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
            recorder.stderr.readline()
            for _ in range(300):
                process.send_signal(signal.SIGUSR1)
                assert process.stdout.read(1) == "."
            assert process.wait(30) == 7 and recorder.wait(30) == 0


@pytest.mark.parametrize("version", [case(version == "3.4", version) for version in RUBIES])
def test_the_collector_has_its_share_and_threads_their_names(folder, version):
    script = """kept = Array.new(200_000) { |number| "kept #{number}" }
        Thread.new { Thread.current.name = "orders of the northern region"; loop { Array.new(50_000) { { id: "x" } } } }
        $stdout.sync = true
        puts GC.total_time while $stdin.gets"""

    def times():
        print(file=process.stdin, flush=True)
        return int(process.stdout.readline()), cpu_time(process.pid)

    with running(ruby(version), "-e", script, stdin=subprocess.PIPE) as process:
        times()
        before = times()
        record(folder, "-d", 10, "-F", 499, "-p", process.pid)
        collecting, used = (end - start for start, end in zip(before, times()))
    samples = samples_of(folder)
    ours = weight(sample for sample in samples if "[garbage collection]" in names(sample)) / weight(samples)
    assert ours == pytest.approx(collecting / used, rel=0.25)
    assert share(samples, lambda sample: sample["thread"] == "orders of the northern region") > 95


def test_a_deep_recursion_is_whole(folder):
    with running(ruby(), PROGRAMS / "ruby/recursion.rb", 5000, 60) as process:
        wait_for(lambda: cpu_time(process.pid) > 0.3e9)
        record(folder, "-d", 1.5, "-p", process.pid)
    working = [sample for sample in samples_of(folder) if "Object#work" in names(sample)]
    recursive = ("Object#even", "Object#odd")
    assert share(working, lambda s: s["end"] == "root" and sum(name in recursive for name in names(s)) == 5001) > 95


def test_the_planted_line_of_a_puma_cluster_heads_the_report(folder):
    with rails.service(folder, workers=2) as puma:
        rails.load(puma.port, ["/slow", "/"], 0.5)
        with running(JITSTACK, "record", "--children", "-p", puma.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
            wait_for(lambda: all(map(outside_agents_of, children_of(puma.pid))))
            rails.load(puma.port, ["/slow", "/"], 2)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(30) == 0
    path, line = rails.planted("slow")
    report = support.jitstack("report", cwd=folder).stdout
    assert re.search(r"\w+\.e?rb:\d+", report[report.index("your code"):])[0] == f"{path.name}:{line}", report


def test_an_ordinary_user_reads_a_ruby_of_its_own(open_folder):
    program = copy_of_build(open_folder)
    run("chown", "-R", 65534, open_folder)
    with spinning_ruby(*NOBODY) as process:
        done = record(open_folder, "-d", 0.5, "-F", 999, "-p", process.pid, prefix=NOBODY, program=program)
    if "ptrace_scope" in done.stderr:
        pytest.skip("kernel.yama.ptrace_scope lets only root trace a process that it has not started")
    assert share(samples_of(open_folder), lambda sample: "Object#spin" in names(sample)) > 95


def test_a_ruby_in_a_pid_namespace(folder, namespaces):
    with spinning_ruby(*namespaces, "--mount-proc") as outer:
        [pid] = children_of(outer.pid)
        record(folder, "-e", "wall", "-d", 0.5, "-F", 999, "-p", pid)
    running_samples = [sample for sample in samples_of(folder) if sample["event"] != "off-cpu"]
    assert share(running_samples, lambda sample: sample["tid"] == pid and "Object#spin" in names(sample)) > 95


def test_where_ptrace_is_denied_the_message_says_how_to_allow_it(folder):
    without_ptrace = compile_c(folder, "no_perf", "-DDENIED=SYS_ptrace")
    with spinning_ruby() as process:
        said = record(folder, "-d", 0.5, "-F", 999, "-p", process.pid, prefix=[without_ptrace]).stderr
    assert "cannot be read from outside" in said and "CAP_SYS_PTRACE" in said and "ptrace_scope" in said
    assert share(samples_of(folder), lambda sample: "rb_vm_exec" in names(sample) or "ruby_run_node" in names(sample)) > 90


@pytest.mark.parametrize("mode", [case(True, "-Xint"), case(False, "-Xmixed")])
def test_a_class_in_the_place_of_an_unloaded_one_has_its_own_name(folder, mode):
    command = support.compile_java(folder, support.java(), "Unloading")
    with running(*command, mode, "-XX:+DisableAttachMechanism", "-XX:+UseSerialGC", "-Xmx16m", "Unloading", 60) as process:
        wait_for(lambda: cpu_time(process.pid) > 0.3e9)
        record(folder, "-d", 2, "-F", 999, "-p", process.pid)
    named = [(sample["thread"], found[1]) for sample in samples_of(folder) for name in names(sample)
             if sample["thread"] in ("Left", "Right") and (found := re.match(r"Unloading\$(Left|Right)\.", name))]
    assert share(named, lambda pair: pair[0] == pair[1]) == 100


@pytest.mark.parametrize("version", [case(version == 24, version) for version in (22, 24, 26)])
def test_a_function_in_the_place_of_a_collected_one_has_its_own_name(folder, version):
    command = [support.node(version), "--disable-sigusr1", "--expose-gc", PROGRAMS / "node/reloading.js"]
    with running(*command) as process:
        wait_for(lambda: cpu_time(process.pid) > 0.1e9)
        with running(JITSTACK, "record", "-F", 999, "-p", process.pid, cwd=folder) as recorder:
            starts = [int(line) for line in process.stdout]
            assert recorder.wait(60) == 0
    named = [(bisect.bisect(starts, sample["time"]) - 1, int(found[1])) for sample in samples_of(folder)
             for name in names(sample) if (found := re.match(r"v(\d+)_\d$", name))]
    assert share(named, lambda pair: pair[0] == pair[1]) == 100


@pytest.mark.parametrize("version", [case(version == "3.4", version) for version in RUBIES])
def test_a_ruby_that_keeps_changing_runs_to_its_end(folder, version):
    with running(ruby(version), PROGRAMS / "ruby/churn.rb", 2) as process:
        wait_for(lambda: int(status(process.pid, "Threads")) > 3)
        record(folder, "-e", "wall", "-F", 2999, "-p", process.pid)
        assert process.stdout.read() == "done\n" and process.wait(30) == 0
    assert any("Object#litter" in names(sample) for sample in samples_of(folder))
