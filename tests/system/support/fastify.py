"""A Fastify service with planted faults, on loopback, and a load for it.

| Route | Does | At the line marked |
|---|---|---|
| /products | the framework's ordinary work | |
| /search | computes for some 10 ms | slow |
| /stock | waits 20 ms in execSync | child |
| /prices | makes 2 MB of garbage | garbage |
| /visit | keeps 20 KB for good | leak |
| /orders, /users | await one function, the first for twenty times the work | orders, users, rows |
| /tree | awaits 4,000 calls, up to 12 deep | |
"""

import contextlib
import itertools
import os
import re
import time

import support
from support import JITSTACK, PROGRAMS, web
from support.recorder import children_of, running

SOURCE = PROGRAMS / "fastify/shop.js"
LINES = {mark[1]: number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
         if (mark := re.search(r"// @(\w+)$", line))}


class Service:
    def __init__(self, process):
        self.process, self.pid = process, process.pid
        self.port = int(process.stdout.readline())

    def load(self, seconds, *routes):
        """Requests the routes in turn, and returns how many requests that made."""
        deadline = time.monotonic() + seconds
        with web.connect(self.port) as connection:
            for count, route in enumerate(itertools.cycle(routes)):
                if time.monotonic() > deadline:
                    return count
                web.ask(connection, route)


@contextlib.contextmanager
def service(folder, *prefix, version=None, labels=None):
    """Starts the service, behind the words of `prefix` if there are any. With the module `labels`, it labels its routes."""
    modules = support.installed("packages", "node_modules/fastify").parent
    with running(*prefix, support.node(version), SOURCE, *[labels] * bool(labels), cwd=folder,
                 env=os.environ | {"NODE_PATH": str(modules)}) as process:
        yield Service(process)


def record(folder, seconds, routes, *options, version=None):
    """Records the service from its start into FOLDER/jitstack.rec, with that long a load."""
    with service(folder, JITSTACK, "record", *options, "--", version=version) as recorded:
        recorded.load(seconds, *routes)
        for child in children_of(recorded.process.pid):
            os.kill(child, 15)
        assert recorded.process.wait(60) == 0
