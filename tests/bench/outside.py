"""Measures how much slower a Ruby or a Python runs while it is sampled from outside, beside rbspy and py-spy.

Two processes take turns at the same work, 60 calls deep, and one of them is sampled. A pair is one such trial with each."""

import contextlib
import math
import signal
import subprocess
import time

import support
from measuring import mean_and_margin, recording, show
from support import JITSTACK
from support.recorder import running

RATE, PAIRS, TURNS = 199, 5, 16
RUBY = """
def work(depth) = depth.zero? ? 80_000.times.sum { |i| i.to_s.size } : work(depth - 1) + 1
$stdout.sync = true
puts work(60) while gets
"""
PYTHON = """
import sys
def work(depth):
    return work(depth - 1) + 1 if depth else sum(len(str(i)) for i in range(120_000))
for _ in sys.stdin:
    print(work(60), flush=True)
"""


def seconds_of_turn(worker):
    start = time.monotonic()
    print(file=worker.stdin, flush=True)
    assert worker.stdout.readline()
    return time.monotonic() - start


def slowdown(workers, attach):
    def trial(sampled, other):
        with attach(sampled.pid):
            seconds_of_turn(sampled)
            turns = [(seconds_of_turn(sampled), seconds_of_turn(other)) for _ in range(TURNS)]
        return sum(first for first, _ in turns) / sum(second for _, second in turns)
    return mean_and_margin([100 * (math.sqrt(trial(*workers) * trial(*workers[::-1])) - 1) for _ in range(PAIRS)])


def compare_slowdowns(folder, what, command, peer, *options):
    program = support.installed(peer, f"bin/{peer}")

    @contextlib.contextmanager
    def by_peer(pid):
        with running(program, "record", "--rate", RATE, *options, "--pid", pid, cwd=folder,
                     stderr=subprocess.DEVNULL) as process:
            time.sleep(0.3)
            yield
            assert process.poll() is None, f"{peer} has ended"
            process.send_signal(signal.SIGINT)
            process.communicate()
    with running(*command, stdin=subprocess.PIPE) as first, running(*command, stdin=subprocess.PIPE) as second:
        workers = [first, second]
        for worker in workers:
            seconds_of_turn(worker)
        for tool, attach in (("record -p", lambda pid: recording(folder, pid, JITSTACK)), (peer, by_peer)):
            show(f"{what}, slowed by {tool}", slowdown(workers, attach), f"{PAIRS} pairs")


def ruby_from_outside(folder):
    compare_slowdowns(folder, "Ruby 3.4 with no hook", [support.ruby("3.4"), "-e", RUBY], "rbspy",
                      "--silent", "--no-drop-root", "--format", "collapsed", "--file", "out", "--raw-file", "raw")


def python_from_outside(folder):
    compare_slowdowns(folder, "Python 3.11 with no agent", [support.python(), "-c", PYTHON], "py-spy",
                      "--format", "raw", "--output", "out")


BENCHMARKS = [ruby_from_outside, python_from_outside]
