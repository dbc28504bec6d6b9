"""garbage.py SECONDS: makes cycles beside a thread that makes none, and prints the collector's share of its CPU time."""

import gc
import sys
import threading
import time

spent = 0


def count(phase, _):
    global spent
    spent += time.thread_time() * (1 if phase == "stop" else -1)


def bystander():
    while True:
        sorted(str(number) for number in range(100))


def make_cycles():
    kept = [[] for _ in range(200_000)]
    for each in kept:
        each.append(each)


threading.Thread(target=bystander, name="bystander", daemon=True).start()
gc.callbacks.append(count)
while time.thread_time() < float(sys.argv[1]):
    make_cycles()
print(100 * spent / time.thread_time())
