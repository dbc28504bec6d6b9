"""Measures how long attaching holds Node's event loop. The figures are of wall-clock time."""

import subprocess
import time

import support
from measuring import show
from support.recorder import record, running


def longest_gap(process):
    time.sleep(0.5)
    process.stdin.write("gap\n")
    process.stdin.flush()
    return float(process.stdout.readline())


def node_attach_pause(folder):
    for functions, objects in ((1000, 5000000), (100000, 0)):
        with running(support.node(), "--inspect-port=0", "--max-old-space-size=3000",
                     support.PROGRAMS / "node/crowded_heap.js", functions, objects,
                     stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            process.stdout.readline()
            time.sleep(2)
            longest_gap(process)
            alone = longest_gap(process)
            for attach in ("first", "second"):
                record(folder, "-o", f"{attach}-{functions}", "-d", 0.1, "-p", process.pid)
                show(f"Node's pause at a {attach} attach: {functions:,} functions, {objects:,} objects",
                     f"{longest_gap(process):.0f} ms", f"{alone:.0f} ms with none")


BENCHMARKS = (node_attach_pause,)
