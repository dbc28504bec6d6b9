"""Timing commands and showing figures, for all the benchmarks."""

import collections
import contextlib
import math
import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import support
from support import JITSTACK
from support.recorder import running

CONVERT = [JITSTACK, "convert", "-f", "folded", "-o", "out.folded"]

CpuSeconds = collections.namedtuple("CpuSeconds", "total own")


def measure(folder, *command):
    """CPU seconds, peak megabytes and the wait. GNU time starts it, since Python's size would count in the peak."""
    figures = folder / "time.txt"
    timed = ["/usr/bin/time", "-f", "%M", "-o", figures, *command]
    start = time.monotonic()
    child = subprocess.Popen([str(word) for word in timed], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, f"{command} failed"
    return usage.ru_utime + usage.ru_stime, int(figures.read_text()) / 1024, time.monotonic() - start


def cpu_seconds(folder, command):
    """With and without its children. An ended process shows its first thread's own time until it is reaped."""
    child = subprocess.Popen(map(str, command), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    own = int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[0]) / 1e9
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0, f"{command} failed"
    return CpuSeconds(usage.ru_utime + usage.ru_stime, own)


@contextlib.contextmanager
def recording(folder, pid, program, *options):
    with running(program, "record", *options, "-p", pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
        while "recording;" not in (line := recorder.stderr.readline()):
            assert line, "the recorder did not start"
        yield recorder
        recorder.terminate()
        recorder.wait()
    shutil.rmtree(folder / "jitstack.rec")


def medians(folder, *commands, rounds=5):
    """Runs the commands in turn, so that a change in the machine's speed touches them all."""
    runs = [[measure(folder, *command) for command in commands] for _ in range(rounds)]
    return [[statistics.median(figure) for figure in zip(*column)] for column in zip(*runs)]


def mean_and_margin(percentages):
    """With a 95% confidence interval. The factor is within a few percent of Student's t."""
    freedom = len(percentages) - 1
    factor = 1.96 + 2.37 / freedom + 2.82 / freedom ** 2 + 5.5 / freedom ** 4
    return f"{statistics.mean(percentages):+.1f}% ± {factor * statistics.stdev(percentages) / math.sqrt(freedom + 1):.1f}"


def earlier_jitstack():
    """The program in the build that $JITSTACK_EARLIER_BUILD names, or None."""
    build = os.environ.get("JITSTACK_EARLIER_BUILD")
    return build and Path(build).resolve() / "jitstack"


def show(what, figure, detail=""):
    print(f"{what:<66}{figure:>16}  {detail}", flush=True)


def compare(what, ours, theirs):
    detail = " against ".join(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes, _ in (ours, theirs))
    show(what, f"{theirs[0] / ours[0]:.1f}x less", f"{detail}; the wait is {theirs[2] / ours[2]:.1f}x less")


def sample_count(folder):
    return sum(int(line.rsplit(" ", 1)[1]) for line in (folder / "out.folded").read_text().splitlines())


def javac():
    return [support.java().resolve().with_name("javac")]
