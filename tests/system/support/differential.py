"""Runs a command alone and under the recorder, and requires that it cannot be told from what it does."""

import difflib
import re
import shutil

from support import JITSTACK, run
from support.recorder import record


def outcome(done, folder):
    """What a run has done, as lines. The recorder's own messages are left out."""
    errors = re.sub(r"(?m)^jitstack: .*\n", "", done.stderr)
    files = sorted(path.name for path in folder.iterdir())
    return f"output:\n{done.stdout}\nerrors:\n{errors}\nstatus: {done.returncode}\nfiles: {files}\n".splitlines(True)


def same_alone_and_recorded(folder, *command, sampler="perf", rate=999, program=JITSTACK, **options):
    """Compares output, errors, status and the files left. Each run has a fresh FOLDER/work as its directory, and the
    recording is in FOLDER. Returns the run alone, and the recorder's warnings."""
    work = folder / "work"
    work.mkdir(exist_ok=True)
    alone = run(*command, cwd=work, check=False, **options)
    expected = outcome(alone, work)
    shutil.rmtree(work)
    work.mkdir()
    recorded = record(work, "-o", folder / "jitstack.rec", "-F", rate, "--sampler", sampler, "--", *command,
                      program=program, check=False, **options)
    difference = "".join(difflib.unified_diff(expected, outcome(recorded, work), "alone", "recorded"))
    assert not difference, difference
    return alone, re.findall(r"(?m)^jitstack: warning: (.*)", recorded.stderr)


def agents_in(folder):
    """How many processes had an agent."""
    return len(list(folder.glob("jitstack.rec/jit-*.journal")))
