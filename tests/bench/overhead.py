"""Measures what the agents and the recorder cost a program, and the size of recordings."""

import math
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import support
from measuring import CONVERT, javac, measure, sample_count, show
from support import JITSTACK, record, tomcat
from support.recorder import cpu_time, running

DEFAULT_RATE = 199
MAGNIFICATION = 20
WANTED_MARGIN = 1.5
ROUTES = ["/search", "/slow"]
JVM_HANDLERS = ["on_compiled_method", "on_class_prepare", "on_dynamic_code", "on_vm_", "Agent_OnLoad"]
RUBY_HANDLERS = ["on_signal", "diverted_mprotect;close_pages", "code_load_fresh", "open_pages", "Init_jitagent"]
V8_HANDLERS = ["record_v8_event", "napi_register_module_v1"]


def agents_share(folder, what, command, markers):
    """The share of samples in the agent or in what it calls, and in the runtime's own work of telling it."""
    record(folder, command, "--call-graph", "dwarf,8192", "-z", rate=1999)
    support.run(*CONVERT, cwd=folder)
    stacks = [line.rsplit(" ", 1) for line in (folder / "out.folded").read_text().splitlines()]
    for label, words in markers.items():
        inside = sum(int(count) for stack, count in stacks if any(word in stack for word in words))
        show(f"{what}, samples {label}", f"{100 * inside / sample_count(folder):.2f}%")


def paired_overhead(folder, what, plain, variants, pairs):
    runs = []
    for pair in range(pairs):
        order = [plain, *variants.values()][:: 1 if pair % 2 else -1]
        runs.append([measure(folder, *command)[0] for command in order][:: 1 if pair % 2 else -1])
        for leftover in [*folder.glob("jit-*"), *folder.glob("*.cpuprofile"), *folder.glob("isolate-*")]:
            leftover.unlink()
        shutil.rmtree(folder / "jitstack.rec", ignore_errors=True)
    for index, name in enumerate(variants, 1):
        extra = [100 * (run[index] / run[0] - 1) for run in runs]
        margin = 2.15 * statistics.stdev(extra) / math.sqrt(pairs)  # Student's t for 15 pairs, at 95%
        show(f"{what}, {name}, {pairs} pairs of runs", f"{statistics.mean(extra):+.1f}% ± {margin:.1f}")


def jvm_overhead(folder):
    job = support.javac_job(folder)
    with_agent = [*javac(), f"-J{support.java_agent()}", *job]
    agents_share(folder, "javac", with_agent, {"in the agent": JVM_HANDLERS, "in it or in JVMTI": [*JVM_HANDLERS, "Jvmti"]})
    # Any agent that asks for compiled methods turns this flag on.
    with_flag = [*javac(), "-J-XX:+UnlockDiagnosticVMOptions", "-J-XX:+DebugNonSafepoints", *job]
    paired_overhead(folder, "javac", [*javac(), *job], {"the agent": with_agent, "DebugNonSafepoints": with_flag}, 15)


def node_overhead(folder):
    node, job = support.node(), support.tsc_job()
    with_agent = [node, *support.node_agent(), *job]
    reporting = [*V8_HANDLERS, "CodeCreateEvent", "LogFunctionCompilation"]
    agents_share(folder, "tsc", with_agent, {"in the agent": V8_HANDLERS, "in it or in V8's logging": reporting})
    variants = {"the agent": with_agent, "--perf-prof": [node, "--perf-prof", *job],
                "--cpu-prof": [node, "--cpu-prof", *job]}
    paired_overhead(folder, "tsc", [node, *job], variants, 15)


def recorded_seconds(folder, command, rate):
    """The CPU time of the recorder, and of the command. An ended process shows its own until it is reaped."""
    words = [str(word) for word in (JITSTACK, "record", "-F", rate, "--", *command)]
    recorder = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.waitid(os.P_PID, recorder.pid, os.WEXITED | os.WNOWAIT)
    own = int(Path(f"/proc/{recorder.pid}/schedstat").read_text().split()[0]) / 1e9
    _, recorder.returncode, usage = os.wait4(recorder.pid, 0)
    assert recorder.returncode == 0, f"{command} failed"
    shutil.rmtree(folder / "jitstack.rec")
    return own, usage.ru_utime + usage.ru_stime - own


def recorders_share(folder, what, command, handlers):
    """No sample sees the taking of a sample. That cost is magnified by a high rate, and scaled down to the default."""
    support.jitstack("record", "-F", 1999, "-o", "fine.rec", "--", *command, cwd=folder)
    stacks = [line.rsplit(" ", 1) for line in support.jitstack("convert", "fine.rec", cwd=folder).stdout.splitlines()]
    agent = sum(int(n) for stack, n in stacks if any(word in stack for word in handlers)) / sum(int(n) for _, n in stacks)
    shares, sampling = [], []
    for _ in range(3):
        own, usual = recorded_seconds(folder, command, DEFAULT_RATE)
        _, magnified = recorded_seconds(folder, command, DEFAULT_RATE * MAGNIFICATION)
        shares.append(own / usual)
        sampling.append((1 - usual / magnified) / (MAGNIFICATION - 1))
    share = statistics.median(shares)
    show(f"{what} under record, agent and recorder", f"{100 * (agent + share):.2f}%",
         f"{100 * agent:.2f}% and {100 * share:.2f}%")
    show("    taking the samples, in the kernel and in handlers", f"{100 * statistics.median(sampling):.2f}%",
         f"from {100 * min(sampling):.2f}% to {100 * max(sampling):.2f}%")


def compiler_jobs(folder):
    return [("javac", [*javac(), *support.javac_job(folder)], JVM_HANDLERS),
            ("tsc", [support.node(), *support.tsc_job()], V8_HANDLERS)]


def rdoc_job(what, jit, *parts):
    parts = ["net", "optparse.rb", "uri", *parts]
    return f"{what} {jit}", [*support.rdoc_job(support.ruby("3.4"), jit, *parts), "-o", "pages"], RUBY_HANDLERS


def rdoc_jobs():
    return [rdoc_job("RDoc", jit, "rubygems/commands") for jit in ("--disable-yjit", "--yjit")]


def recorded_pairs(folder, jobs):
    for what, command, _ in jobs:
        paired_overhead(folder, what, command, {"record": [JITSTACK, "record", "--", *command]}, 15)


def record_overhead(folder):
    for job in compiler_jobs(folder):
        recorders_share(folder, *job)


def ruby_overhead(folder):
    for job in [*rdoc_jobs(), rdoc_job("a longer RDoc", "--yjit", "rubygems", "bundler")]:
        recorders_share(folder, *job)


def record_pairs(folder):
    recorded_pairs(folder, compiler_jobs(folder))


def ruby_pairs(folder):
    recorded_pairs(folder, rdoc_jobs())


def seconds_per_request(shop, recorder=None):
    """The CPU time of the server and of its recorder, over half a second of load."""
    pids = [shop.pid, *([recorder.pid] if recorder else [])]
    before = sum(map(cpu_time, pids))
    answers = shop.load(*ROUTES, seconds=0.5)
    return (sum(map(cpu_time, pids)) - before) / 1e9 / answers


def recorded_window(folder, shop):
    """Attaching is over before the window begins."""
    with running(JITSTACK, "record", "-p", shop.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
        while "recording;" not in (line := recorder.stderr.readline()):
            assert line, "the recorder did not start"
        shop.load(*ROUTES, seconds=0.75)
        seconds = seconds_per_request(shop, recorder)
        recorder.terminate()
        recorder.wait()
    shutil.rmtree(folder / "jitstack.rec.1", ignore_errors=True)
    return seconds


def server_pairs(folder, most_seconds=1200):
    """One warm Tomcat, since two JVMs compile differently. Each recorded window stands between two plain ones."""
    extra, margin = [], math.inf
    with tomcat.serving(folder) as shop:
        shop.load(*ROUTES, seconds=25)
        recorded_window(folder, shop)
        deadline, after = time.monotonic() + most_seconds, seconds_per_request(shop)
        while margin > WANTED_MARGIN and time.monotonic() < deadline:
            before, recorded, after = after, recorded_window(folder, shop), seconds_per_request(shop)
            extra.append(100 * (2 * recorded / (before + after) - 1))
            margin = 2.1 * statistics.stdev(extra) / math.sqrt(len(extra)) if len(extra) >= 20 else math.inf
    show(f"a warm Tomcat, record, {len(extra)} pairs of windows", f"{statistics.mean(extra):+.1f}% ± {margin:.1f}")


def record_size(folder):
    program = [support.java(), *support.build_truth("java", folder / "truth", support.java(), depth=200)]
    six_times = ["sh", "-c", 'for i in 1 2 3 4 5 6; do "$@"; done', "-"]
    for what, command in (("a Java truth program 200 calls deep", [*program, 60]),
                          ("tsc", [*six_times, support.node(), *support.tsc_job()])):
        support.jitstack("record", "-o", what, "--", *command, cwd=folder)
        support.run(*CONVERT, what, cwd=folder)
        megabytes = sum((folder / what / name).stat().st_size for name in ("perf.data", "stacks.zst")) / 1e6
        show(f"samples and stacks, a busy minute of {what}", f"{megabytes * DEFAULT_RATE * 60 / sample_count(folder):.1f} MB")


BENCHMARKS = [jvm_overhead, node_overhead, record_overhead, ruby_overhead, record_pairs, ruby_pairs, server_pairs,
              record_size]
