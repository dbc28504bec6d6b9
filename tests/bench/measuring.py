"""Timing commands and showing figures, for all the benchmarks."""

import os
import statistics
import subprocess
import time

import support
from support import JITSTACK

CONVERT = [JITSTACK, "convert", "-f", "folded", "-o", "out.folded"]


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


def medians(folder, *commands, rounds=5):
    """Runs the commands in turn, so that a change in the machine's speed touches them all."""
    runs = [[measure(folder, *command) for command in commands] for _ in range(rounds)]
    return [[statistics.median(figure) for figure in zip(*column)] for column in zip(*runs)]


def show(what, figure, detail=""):
    print(f"{what:<66}{figure:>16}  {detail}", flush=True)


def compare(what, ours, theirs):
    detail = " against ".join(f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes, _ in (ours, theirs))
    show(what, f"{theirs[0] / ours[0]:.1f}x less", f"{detail}; the wait is {theirs[2] / ours[2]:.1f}x less")


def sample_count(folder):
    return sum(int(line.rsplit(" ", 1)[1]) for line in (folder / "out.folded").read_text().splitlines())


def javac():
    return [support.java().resolve().with_name("javac")]
