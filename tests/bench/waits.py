"""What recording waits costs, beside recording CPU time alone."""

import os
import statistics
import time
from subprocess import DEVNULL, PIPE, Popen

import support
from measuring import show
from support import JITSTACK
from support.recorder import compile_c, cpu_time

SWITCHES_PER_SECOND = 100_000


def start_recorder(folder, *arguments):
    """In our own session, so that it has our priority. The program ends by itself."""
    return Popen([JITSTACK, "record", *map(str, arguments)], cwd=folder, stdout=PIPE, stderr=DEVNULL, text=True)


def recorders_share(recorder, seconds):
    """The percentage of a core that it takes, once the program is ready and it has caught up."""
    assert recorder.stdout.readline() == "ready\n"
    time.sleep(1)
    before, start = cpu_time(recorder.pid), time.monotonic_ns()
    time.sleep(seconds)
    return 100 * (cpu_time(recorder.pid) - before) / (time.monotonic_ns() - start)


def idle_threads(folder):
    command = [*support.compile_java(folder, support.java(), "Waits"), "Waits", 6, 1000]

    def share(*options):
        with start_recorder(folder, *options, "--", *command) as recorder:
            return recorders_share(recorder, 4)
    for sampler in ("perf", "timer"):
        plain, wall = share("--sampler", sampler), share("--sampler", sampler, "-e", "wall")
        show(f"waits of 1,000 idle threads, with {sampler}", f"+{wall - plain:.2f}% of a core",
             f"the recorder takes {wall:.2f}%, and {plain:.2f}% without them")


def frequent_switches(folder, rounds=5):
    """Two threads take turns on one processor. The cost is the turns that they lose, plus the recorder's own time."""
    program = ["taskset", "-c", min(os.sched_getaffinity(0)), compile_c(folder, "waits"), "switching"]

    def rate_alone(work):
        return int(support.run(*program, 1, work).stdout.split()[-1])

    def recorded(work, *options):
        with start_recorder(folder, *options, "--", *program, 2.5, work) as recorder:
            share = recorders_share(recorder, 1)
            return int(recorder.communicate()[0]) / 2.5, share
    work = 5000
    for _ in range(3):
        work = work * rate_alone(work) // SWITCHES_PER_SECOND
    runs = [(rate_alone(work), recorded(work), recorded(work, "-e", "wall")) for _ in range(rounds)]
    plain, wall = (statistics.median(100 * (run[0] / run[which][0] - 1) + run[which][1] for run in runs) for which in (1, 2))
    show(f"waits at {statistics.median(run[0] for run in runs):,.0f} switches a second", f"{wall - plain:+.1f}%",
         f"recording costs {wall:.1f}%, and {plain:.1f}% without them; the recorder's own part is "
         + " and ".join(f"{statistics.median(run[which][1] for run in runs):.1f}%" for which in (2, 1)))


BENCHMARKS = [idle_threads, frequent_switches]
