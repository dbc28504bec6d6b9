"""Waits for input below each kind of frame, beside a thread."""

import sys
import threading
import time


class Cart:
    def __init__(self, park):
        sorted([0], key=lambda _: park and (print("parked", flush=True), sys.stdin.read(1)))


def größen():
    for round in range(100):
        yield Cart(round == 99)


threading.Thread(target=time.sleep, args=[1e6], name="idle", daemon=True).start()


def descend(depth):
    return descend(depth - 1) if depth else list(größen())


descend(8)
