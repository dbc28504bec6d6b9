"""traces.py hang|crash: parks each thread below every kind of frame, and prints Python's own view of their stacks."""

import asyncio
import ctypes
import json
import os
import sys
import threading
import time


def park():
    if threading.current_thread() is not threading.main_thread():
        return time.sleep(1000)
    for thread in threading.enumerate()[1:]:
        while sys._current_frames()[thread.ident].f_code is not park.__code__:
            time.sleep(0.01)
    time.sleep(0.05)
    return report(), ctypes.string_at(8) if sys.argv[1] == "crash" else os.read(0, 1)


def trace(frame):
    while frame:
        if frame.f_code not in (trace.__code__, report.__code__):
            yield [getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_code.co_filename, frame.f_lineno]
        frame = frame.f_back


def report():
    traces = {}
    for thread in threading.enumerate():
        traces[thread.native_id] = {"name": thread.name, "frames": list(trace(sys._current_frames()[thread.ident]))}
    print(json.dumps(traces), flush=True)


# Its lines jump far in both directions, and their table is longer than one read.
LONG = "def long(then):\n" + "    x = [1,\n 2]\n" * 200 + "    return then(\n" + "\n" * 300 + "        *x[2:])\n"
exec(compile(LONG, "/généré/長い.py", "exec"))


class Cart:
    def __init__(self, then):
        then()

    @property
    def größe(self):
        return sorted([0], key=lambda _: globals()["long"](park))


def items(then):
    try:
        raise KeyError
    except KeyError:
        yield then()


def delegating(then):
    yield from items(then)


async def inner():
    await asyncio.sleep(0)
    for round in range(100):
        # The last constructor is a specialised one.
        Cart(lambda: round < 99 or [each for each in delegating(lambda: Cart(int).größe)])


async def outer():
    await inner()


def serve():
    asyncio.run(outer())


class Worker(threading.Thread):
    run = staticmethod(serve)


threading.Thread(target=serve, name="a name of more than fifteen bytes, naïve", daemon=True).start()
worker = Worker(daemon=True)
vars(worker)[1] = "gives it a dictionary of its own"
worker.name = "worker"
worker.start()
serve()
