"""waits.py SECONDS: a thread for each kind of wait, named after it."""

import asyncio
import concurrent.futures
import queue
import socket
import sys
import threading
import time

near, far = socket.socketpair()
held = threading.Lock()
held.acquire()


def spin():
    while True:
        sum(range(1000))


def take():
    queue.Queue().get()


def handle_request():
    take()


def _worker():
    near.recv(1)


def worker():
    queue.Queue().get()


BODIES = {
    "gvl 1": spin, "gvl 2": spin,
    "sleep": lambda: time.sleep(1000),
    "lock": lambda: held.acquire(),
    "lock at an event": lambda: threading.Event().wait(1000),
    "lock at a pool": handle_request,
    "io": _worker,  # the name of a pool's idle function
    "idle worker": worker,
    "idle loop": asyncio.new_event_loop().run_forever,
}
pool = concurrent.futures.ThreadPoolExecutor(1, "idle pool")
pool.submit(int).result()
for name, body in reversed(BODIES.items()):
    threading.Thread(target=body, name=name, daemon=True).start()
time.sleep(float(sys.argv[1]))
