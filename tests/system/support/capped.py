"""Runs jitstack under a cap on memory and time."""

import shlex
from dataclasses import dataclass

from support import JITSTACK, run

MEMORY, CPU_SECONDS = 2 * 10**9, 5
# Time is capped as processor time, which a busy machine does not change. This catches a wait.
WAIT_SECONDS = 60


def capped(*arguments, memory=MEMORY, **options):
    """It may succeed, or refuse and say why. Anything else fails the test."""
    done = run("prlimit", f"--as={memory}", f"--cpu={CPU_SECONDS}", "--core=0", JITSTACK, *arguments, check=False,
               timeout=WAIT_SECONDS, **options)
    is_refusal = done.returncode == 1 and (done.stderr or "--check" in arguments)
    assert (done.returncode == 0 or is_refusal) and "out of memory" not in done.stderr, \
        f"{shlex.join(done.args)}: {done.returncode}\n{done.stderr[-2000:]}"
    return done


@dataclass
class Cost:
    seconds: float
    megabytes: float


def cost_of(*arguments, cwd):
    run("/usr/bin/time", "-f", "%U %S %M", "-o", "cost", JITSTACK, *arguments, cwd=cwd)
    user, system, kilobytes = map(float, (cwd / "cost").read_text().split())
    return Cost(user + system, kilobytes / 1024)
