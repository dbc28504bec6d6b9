"""Measures the recorder's own CPU time, the size of what it writes, and `report`, each beside an earlier build's."""

import shutil
from pathlib import Path

import support
from measuring import cpu_seconds, earlier_jitstack, medians, show
from overhead import compiling_jobs
from server import ROUTES
from support import JITSTACK, tomcat
from support.recorder import cpu_time

# Twelve seconds of CPU time at this rate have as many samples as five minutes at the default one.
HIGH_RATE = 5000


def builds():
    return [program for program in (JITSTACK, earlier_jitstack()) if program]


def truth_job(folder, seconds, depth=None):
    return [support.java(), *support.build_truth("java", folder / f"truth-{depth}", support.java(), depth=depth), seconds]


def megabytes(recording, *patterns):
    return sum(path.stat().st_size for pattern in patterns for path in recording.glob(pattern)) / 1e6


def show_beside(what, unit, ours, *others):
    show(what, f"{ours:.3g} {unit}", "".join(f"{ours / each:.2f}x the earlier build's {each:.3g} {unit}" for each in others))


def recording_costs(folder):
    def costs(program, command):
        own, recording = cpu_seconds(folder, [program, "record", "--", *command]).own, folder / "jitstack.rec"
        sizes = megabytes(recording, "perf.data", "stacks.zst"), megabytes(recording, "perf.data", "stacks.zst", "jit-*")
        shutil.rmtree(recording)
        return 1000 * own, *sizes
    jobs = compiling_jobs(folder) | {"10 s of a Java truth program, 200 calls deep": truth_job(folder, 10, 200)}
    for what, command in jobs.items():
        own, samples, with_code = zip(*(costs(program, command) for program in builds()))
        show_beside(f"{what}, the recorder", "ms", *own)
        show_beside("    samples", "MB", *samples)
        show_beside("    samples and code", "MB", *with_code)


def warm_recorder(folder):
    def share(program):
        with tomcat.serving(folder, prefix=[program, "record", "--"]) as shop:
            pids = [int(Path(f"/proc/{shop.pid}/stat").read_text().rsplit(")", 1)[1].split()[1]), shop.pid]
            shop.load(*ROUTES, seconds=20)
            before = [cpu_time(pid) for pid in pids]
            shop.load(*ROUTES, seconds=8)
            own, server = (cpu_time(pid) - start for pid, start in zip(pids, before))
        return 100 * own / server
    show_beside("a warm Tomcat, the recorder's CPU time over the server's", "%", *map(share, builds()))


def long_report(folder):
    for what, command in (("javac", compiling_jobs(folder)["javac"]), ("that truth program", truth_job(folder, 10, 200))):
        for number, program in enumerate(builds()):
            support.run(program, "record", "-F", HIGH_RATE, "-o", f"{what} {number}", "--", *command, cwd=folder)
        reports = [[program, "report", f"{what} {number}"] for number, program in enumerate(builds())]
        seconds = [figures[0] for figures in medians(folder, *reports, rounds=3)]
        show_beside(f"report, five minutes' samples of {what}", "s", *seconds)


BENCHMARKS = [recording_costs, warm_recorder, long_report]
