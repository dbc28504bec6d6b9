"""What the tests of Python share."""

import collections
import contextlib
import json
import re
import subprocess

import support
from support import PROGRAMS, case
from support.recorder import running

VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t")
USUAL = ("3.11", "3.13", "3.14t")


def each_version(usual=USUAL, but=()):
    return [case(version in usual, version) for version in VERSIONS if version not in but]


def program(name):
    return PROGRAMS / f"python/{name}.py"


def python_frames(sample):
    return [frame for frame in sample["frames"] if frame["runtime"] == "python" and "file" in frame]


def as_a_trace(sample):
    return [[frame["name"], frame.get("file"), frame.get("line")] for frame in python_frames(sample)]


@contextlib.contextmanager
def parked(version, *prefix, flags=(), **options):
    """A process that runs traces.py, and its own view of each thread, by id."""
    with running(*prefix, support.python(version), *flags, program("traces"), "hang", stdin=subprocess.PIPE,
                 **options) as process:
        yield process, {int(tid): thread for tid, thread in json.loads(process.stdout.readline()).items()}


def assert_kinds_of_waits(samples, version):
    """Of waits.py, whose threads are named after their kind."""
    has_gil = not version.endswith("t")
    totals = collections.defaultdict(collections.Counter)
    for sample in samples:
        if sample["wait"] != "runnable" and re.match("sleep|lock|io|idle" + "|gvl" * has_gil, sample["thread"]):
            totals[sample["thread"]][sample["wait"]] += sample["weight"]
    kinds = {thread: totals[thread].most_common(1)[0][0] for thread in totals}
    assert kinds == {thread: thread.split()[0] for thread in kinds} and len(kinds) == 8 + 2 * has_gil, totals


def assert_churn_is_right(samples):
    seen = {(*trace[0], trace[1][0]) for trace in map(as_a_trace, samples)
            if trace and trace[0][0].startswith("made_") and trace[0][2] > 1}
    assert seen == {("made_a", "a.py", 2, "call_a"), ("made_b", "b.py", 3, "call_b")}
