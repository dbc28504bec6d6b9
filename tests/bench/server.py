"""Measures what profiling costs a warm Tomcat or Fastify, in CPU time for each request.

Two servers take turns at the requests, so that a change in the machine's speed touches both, and one of them is
profiled. Each process compiles in its own way, so a pair is one such trial with each of the two."""

import concurrent.futures
import contextlib
import functools
import math
import statistics
import time

from measuring import earlier_jitstack, mean_and_margin, recording, show
from support import JITSTACK, fastify, tomcat, web
from support.recorder import cpu_time, running

ROUTES = ["/search", "/slow"]
ROUNDS_IN_A_TURN = 10


def take_turns(shops, routes, profiler, seconds):
    """The CPU time of the first server and of its profiler, each over that of the second."""
    def cpu_times():
        return cpu_time(shops[0].pid), cpu_time(profiler.pid) if profiler else 0, cpu_time(shops[1].pid)
    before, deadline = cpu_times(), time.monotonic() + seconds
    with web.connect(shops[0].port) as first, web.connect(shops[1].port) as second:
        while time.monotonic() < deadline:
            for connection in (first, second):
                for route in routes * ROUNDS_IN_A_TURN:
                    web.ask(connection, route)
    server, own, other = (end - start for start, end in zip(before, cpu_times()))
    return server / other, own / other


@contextlib.contextmanager
def bare_event(folder, pid):
    """The least that any profiler with perf events costs: the same event and rate, and no stack. What the kernel
    does is counted as the server's time, so perf's own process is left out."""
    with running("perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock", "-F", 199, "-o", "bare.data",
                 "-p", pid, cwd=folder) as perf:
        time.sleep(0.5)
        assert perf.poll() is None, "perf has ended"
        yield None


def measure_profiler(shops, routes, what, attach, windows, pairs):
    """`windows` has the name and the seconds of each stretch after attaching. One with no name is not shown."""
    def trial(order):
        with attach(order[0].pid) as profiler:
            return [take_turns(order, routes, profiler, seconds) for _, seconds in windows]
    trials = [zip(trial(shops), trial(shops[::-1])) for _ in range(pairs)]
    for (name, _), results in zip(windows, zip(*trials)):
        added = [100 * (math.sqrt(sum(one) * sum(other)) - 1) for one, other in results]
        own = statistics.mean(100 * own / server for result in results for server, own in result)
        if name:
            show(f"{what}, {name}", mean_and_margin(added), f"{pairs} pairs; its own process takes {own:.2f}%")


@contextlib.contextmanager
def warm_tomcats(folder):
    for name in "ab":
        (folder / name).mkdir()
    with tomcat.serving(folder / "a") as first, tomcat.serving(folder / "b") as second:
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(lambda shop: shop.load(*ROUTES, seconds=35), (first, second)))
        yield first, second


def tomcat_pairs(folder):
    with warm_tomcats(folder) as shops:
        measure = functools.partial(measure_profiler, shops, ROUTES)
        measure("Tomcat, record", lambda pid: recording(folder, pid, JITSTACK),
                [("the first 10 s", 10), ("from then on", 3)], 6)
        measure("Tomcat, a bare perf event", lambda pid: bare_event(folder, pid), [("no stacks", 2)], 8)
        measure("Tomcat, record --sampler timer", lambda pid: recording(folder, pid, JITSTACK, "--sampler", "timer"),
                [(None, 0.5), ("after half a second", 2)], 6)


def fastify_pairs(folder):
    """An earlier build that has no async callers tells what they cost."""
    with fastify.service(folder, version=24) as first, fastify.service(folder, version=24) as second:
        take_turns([first, second], ["/tree"], None, 4)
        for what, program in (("record", JITSTACK), ("the earlier build", earlier_jitstack())):
            if program:
                measure_profiler([first, second], ["/tree"], f"Fastify, {what}", lambda pid: recording(folder, pid, program),
                                 [(None, 2), ("after 2 s", 3)], 8)


BENCHMARKS = [tomcat_pairs, fastify_pairs]
