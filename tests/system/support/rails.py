"""A Rails service on Puma, with planted faults, and a load for it.

Route        What its marked line does
/            renders a view (`render` in the controller, `view` in the template)
/slow        computes for some 10 ms
/slower      computes three times as long
/query       waits 50 ms for the database
/contended   computes for 250 ms, so that concurrent requests wait for the GVL
/garbage     allocates 40,000 objects that die at once
/leak        allocates 200 strings that stay
"""

import contextlib
import itertools
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import support
from support import web
from support.recorder import running

APPLICATION = support.PROGRAMS / "rails"


def planted(name, application=APPLICATION):
    """The file and the number of the line that is marked with that name."""
    return next((path, number) for path in sorted(application.glob("app/**/*.*"))
                for number, line in enumerate(path.read_text().splitlines(), 1) if re.search(rf"# planted: {name}\b", line))


@contextlib.contextmanager
def service(folder, *prefix, threads=4, workers=0, application=APPLICATION, **options):
    """Runs Puma in the folder, behind a prefix such as `jitstack record --`. Gives the process, with its `port`."""
    puma = shutil.which("puma")
    gems = "gem 'railties'; gem 'activerecord'; gem 'sqlite3'"
    if not puma or support.run(support.ruby(), "-e", gems, check=False).returncode:
        raise support.Missing("Rails is not installed: Debian has puma, ruby-railties, ruby-activerecord and ruby-sqlite3")
    command = [puma, "--environment", "production", "--threads", f"{threads}:{threads}", "--bind", "tcp://127.0.0.1:0",
               *(["--workers", workers, "--preload"] if workers else []), application / "config.ru"]
    with running(*prefix, *command, cwd=folder, **options) as process:
        ports = (int(found[1]) for line in process.stdout if (found := re.search(r"Listening on .*:(\d+)", line)))
        process.port = next(ports, None)
        assert process.port, "Puma has not started"
        yield process
        process.terminate()
        process.wait(60)


def load(port, routes, seconds, clients=2):
    """Each client requests the routes in turn, without pause. Returns the number of requests, which all must succeed."""
    deadline = time.monotonic() + seconds

    def client(_):
        with web.connect(port) as connection:
            for count, route in enumerate(itertools.cycle(routes), 1):
                web.ask(connection, route)
                if time.monotonic() > deadline and count % len(routes) == 0:
                    return count

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients)))
