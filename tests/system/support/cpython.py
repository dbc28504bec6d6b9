"""What the tests of Python share."""

import contextlib
import json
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
    return [[frame["name"], frame["file"], frame["line"]] for frame in python_frames(sample)]


@contextlib.contextmanager
def parked(version, *prefix, flags=(), **options):
    """A process that runs traces.py, and its own view of each thread, by id."""
    with running(*prefix, support.python(version), *flags, program("traces"), "hang", stdin=subprocess.PIPE,
                 **options) as process:
        yield process, {int(tid): thread for tid, thread in json.loads(process.stdout.readline()).items()}
