#!/usr/bin/python3
"""Measures jitstack beside its peers. Each figure is a ratio from one run, of CPU time unless it says otherwise."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

import support  # noqa: E402
from support import JITSTACK, STACK_COPIES, record  # noqa: E402

CONVERT = [JITSTACK, "convert", "-f", "folded", "-o", "out.folded"]
INJECT = ["inject", "--jit", "-i", "perf.data", "-o", "out.data"]
JVM_HANDLERS = ["on_compiled_method", "on_class_prepare", "on_dynamic_code", "on_vm_", "Agent_OnLoad"]
RUBY_HANDLERS = ["on_signal", "diverted_mprotect;close_pages", "code_load_fresh", "open_pages", "Init_jitagent"]
V8_HANDLERS = ["record_v8_event", "napi_register_module_v1"]


def measure(folder, *command):
    """CPU seconds and peak megabytes of one command. GNU time starts it, since Python's size would count in the peak."""
    figures = folder / "time.txt"
    timed = ["/usr/bin/time", "-f", "%M", "-o", figures, *command]
    child = subprocess.Popen([str(word) for word in timed], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, f"{command} failed"
    return usage.ru_utime + usage.ru_stime, int(figures.read_text()) / 1024


def medians(folder, *commands, rounds=5):
    """Runs the commands in turn, so that a change in the machine's speed touches them all."""
    runs = [[measure(folder, *command) for command in commands] for _ in range(rounds)]
    return [[statistics.median(figure) for figure in zip(*column)] for column in zip(*runs)]


def show(what, figure, detail=""):
    print(f"{what:<66}{figure:>16}  {detail}", flush=True)


def compare(what, ours, theirs):
    detail = " against ".join(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (ours, theirs))
    show(what, f"{theirs[0] / ours[0]:.1f}x less", detail)


def sample_count(folder):
    return sum(int(line.rsplit(" ", 1)[1]) for line in (folder / "out.folded").read_text().splitlines())


def record_large(folder, seconds=6):
    record(folder, [support.build_minijit(folder), 100000, 1000, seconds], rate=40000)


def convert(folder):
    samply = [support.installed("samply", "bin/samply"), "import", "-s", "perf.data", "-o", "profile.json.gz"]
    record_large(folder)
    ours, theirs = medians(folder, CONVERT, samply)
    compare("convert, minijit, beside samply import", ours, theirs)
    count = sample_count(folder)
    record_large(folder, 72)
    [longer] = medians(folder, CONVERT, rounds=3)
    show(f"convert, {sample_count(folder) / count:.1f} times the {count} samples",
         f"{longer[0] / ours[0]:.1f}x the time", f"{longer[1]:.0f} MB")


def compare_injects(folder, what):
    """perf's files would make later runs slower, so it runs once, between ours."""
    before = [measure(folder, JITSTACK, *INJECT) for _ in range(3)]
    files = len(list(folder.glob("out.data.jit/*")))
    theirs = measure(folder, "perf", "--buildid-dir", folder / "build-ids", *INJECT)
    compare(what, sorted(before + [measure(folder, JITSTACK, *INJECT) for _ in range(2)])[2], theirs)
    show("    its ELF files", f"{files}", f"against {len(list(folder.glob('jitted-*.so')))}")


def inject(folder):
    record_large(folder)
    compare_injects(folder, "inject, minijit, beside perf inject")


def inject_tsc(folder):
    record(folder, [support.node(), "--perf-prof", *support.tsc_job()])
    compare_injects(folder, "inject, tsc under --perf-prof, beside perf inject")


def unwind(folder):
    script = ["perf", "script", "--no-inline"]
    program = [support.java(), support.java_agent(), *support.build_truth("java", folder / "truth", support.java())]
    record(folder, [*program, 6], *STACK_COPIES)
    ours, theirs = medians(folder, CONVERT, script)
    compare("convert, stack copies of a truth program, beside perf script", ours, theirs)
    record(folder, [*program, 60], *STACK_COPIES)
    longer, theirs = medians(folder, CONVERT, script, rounds=1)
    compare("    ten times as long", longer, theirs)
    record(folder, [*javac(), f"-J{support.java_agent()}", *support.javac_job(folder)], *STACK_COPIES)
    compare("convert, stack copies of javac, beside perf script", *medians(folder, CONVERT, script, rounds=3))


def javac():
    return [support.java().resolve().with_name("javac")]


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
    paired_overhead(folder, "javac", [*javac(), *job], {"the agent": with_agent}, 15)


def node_overhead(folder):
    node, job = support.node(), support.tsc_job()
    with_agent = [node, *support.node_agent(), *job]
    reporting = [*V8_HANDLERS, "CodeCreateEvent", "LogFunctionCompilation"]
    agents_share(folder, "tsc", with_agent, {"in the agent": V8_HANDLERS, "in it or in V8's logging": reporting})
    variants = {"the agent": with_agent, "--perf-prof": [node, "--perf-prof", *job],
                "--cpu-prof": [node, "--cpu-prof", *job]}
    paired_overhead(folder, "tsc", [node, *job], variants, 15)


def own_seconds(pid):
    """The CPU time of a process that has ended and is not reaped yet, without its children's."""
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def recorders_share(folder, what, command, handlers):
    """The agent's share is taken from more samples than the default rate gives."""
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    support.jitstack("record", "-F", 1999, "-o", "fine.rec", "--", *command, cwd=folder)
    stacks = [line.rsplit(" ", 1) for line in support.jitstack("convert", "fine.rec", cwd=folder).stdout.splitlines()]
    agent = sum(int(n) for stack, n in stacks if any(word in stack for word in handlers)) / sum(int(n) for _, n in stacks)
    shares = []
    for _ in range(3):
        recorder = subprocess.Popen([str(word) for word in (JITSTACK, "record", "--", *command)], **quiet)
        own = own_seconds(recorder.pid)
        _, recorder.returncode, usage = os.wait4(recorder.pid, 0)
        shares.append(own / (usage.ru_utime + usage.ru_stime - own))
    share = statistics.median(shares)
    show(f"{what} under record, agent and recorder", f"{100 * (agent + share):.2f}%",
         f"{100 * agent:.2f}% and {100 * share:.2f}%")


def record_overhead(folder):
    jobs = {"javac": ([*javac(), *support.javac_job(folder)], JVM_HANDLERS),
            "tsc": ([support.node(), *support.tsc_job()], V8_HANDLERS)}
    for what, (command, handlers) in jobs.items():
        recorders_share(folder, what, command, handlers)
        paired_overhead(folder, what, command, {"record": [JITSTACK, "record", "--", *command]}, 15)


def ruby_overhead(folder):
    """No sample falls in the hook's handler, which runs right after each. Only pairs of runs show its cost."""
    for jit in ("--disable-yjit", "--yjit"):
        job = [*support.rdoc_job(support.ruby("3.4"), jit, "net", "optparse.rb", "rubygems/commands", "uri"), "-o", "pages"]
        recorders_share(folder, f"RDoc {jit}", job, RUBY_HANDLERS)
        paired_overhead(folder, f"RDoc {jit}", job, {"record": [JITSTACK, "record", "--", *job]}, 15)


def record_size(folder):
    program = [support.java(), *support.build_truth("java", folder / "truth", support.java(), depth=200)]
    six_times = ["sh", "-c", 'for i in 1 2 3 4 5 6; do "$@"; done', "-"]
    for what, command in (("a Java truth program 200 calls deep", [*program, 60]),
                          ("tsc", [*six_times, support.node(), *support.tsc_job()])):
        support.jitstack("record", "-o", what, "--", *command, cwd=folder)
        support.run(*CONVERT, what, cwd=folder)
        megabytes = (folder / what / "perf.data").stat().st_size / 1e6
        show(f"perf.data, a busy minute of {what}", f"{megabytes * 199 * 60 / sample_count(folder):.1f} MB")


def main():
    benchmarks = {function.__name__: function for function in (convert, inject, inject_tsc, unwind, jvm_overhead,
                                                               node_overhead, record_overhead, ruby_overhead,
                                                               record_size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(benchmarks)}; the default is all")
    names = parser.parse_args().names or benchmarks
    if unknown := set(names) - set(benchmarks):
        parser.error(f"there is no benchmark {unknown.pop()}")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="jitstack-bench-") as folder:
            try:
                benchmarks[name](Path(folder))
            except support.Missing as missing:
                show(name, "skipped", str(missing))


if __name__ == "__main__":
    main()
