#!/usr/bin/python3
"""Measures jitstack beside its peers. Each figure is a ratio from one run, of CPU time unless it says otherwise."""

import argparse
import math
import os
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
    for index, name in enumerate(variants, 1):
        extra = [100 * (run[index] / run[0] - 1) for run in runs]
        margin = 2.15 * statistics.stdev(extra) / math.sqrt(pairs)  # Student's t for 15 pairs, at 95%
        show(f"{what}, {name}, {pairs} pairs of runs", f"{statistics.mean(extra):+.1f}% ± {margin:.1f}")


def jvm_overhead(folder):
    job = support.javac_job(folder)
    with_agent = [*javac(), f"-J{support.java_agent()}", *job]
    handlers = ["on_compiled_method", "on_class_prepare", "on_dynamic_code", "on_vm_"]
    agents_share(folder, "javac", with_agent, {"in the agent": handlers, "in it or in JVMTI": [*handlers, "Jvmti"]})
    paired_overhead(folder, "javac", [*javac(), *job], {"the agent": with_agent}, 15)


def node_overhead(folder):
    node, job = support.node(), support.tsc_job()
    with_agent = [node, *support.node_agent(), *job]
    handlers = ["record_v8_event", "jitagent_v8_install"]
    agents_share(folder, "tsc", with_agent, {"in the agent": handlers,
                                             "in it or in V8's logging": [*handlers, "CodeCreateEvent",
                                                                          "LogFunctionCompilation"]})
    variants = {"the agent": with_agent, "--perf-prof": [node, "--perf-prof", *job],
                "--cpu-prof": [node, "--cpu-prof", *job]}
    paired_overhead(folder, "tsc", [node, *job], variants, 15)


def main():
    benchmarks = {function.__name__: function for function in (convert, inject, inject_tsc, unwind, jvm_overhead,
                                                               node_overhead)}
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
