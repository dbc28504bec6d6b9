"""Compiles, runs and drops numbered functions until it gets a line, and then runs one that it compiled at its start."""

import itertools
import os
import select
import sys
import threading
import time


def make(name):
    space = {}
    source = f"def {name}(count, h=1):\n for i in range(count): h = (h * 31 + i) % 1000003"
    exec(compile(source, f"{name}.py", "exec"), space)
    return space[name]


veteran = make("veteran")
veteran(500_000)
for number in itertools.count():
    thread = threading.Thread(target=make(f"made_{number}"), args=[30_000], name=f"worker {number}")
    thread.start()
    thread.join()
    if number % 200 == 0:
        os.waitpid(os.fork() or os._exit(0), 0)
    if select.select([sys.stdin], [], [], 0.005)[0]:
        break
end = time.process_time() + 0.3
while time.process_time() < end:
    veteran(10_000)
