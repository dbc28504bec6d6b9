"""What the tests of `jitstack record` and `jitstack ctl` share."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import support
from support import JITSTACK, PROGRAMS, jitstack, run

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def record(folder, *arguments, prefix=(), program=JITSTACK, **options):
    """Record into FOLDER/jitstack.rec."""
    return run(*prefix, program, "record", *arguments, cwd=folder, **options)


def truth_program(language, folder, runtime=None, seed=1):
    """The command that runs a program with a known call graph, but for its duration."""
    runtime = runtime or getattr(support, "node" if language == "js" else language)()
    return [runtime, *support.build_truth(language, folder / "truth", runtime, seed)]


def leaves_without_an_agent(version):
    """The judge's options for code that was compiled with no agent. JDK 8 keeps no record of an inlined loop in it."""
    return ["--marked-leaves"] if version == 8 else []


def judge_part_of_run(folder, samples, *options):
    """For a recording that covers less than the program's run, whose CPU time therefore says nothing."""
    path = folder / "truth/window.json"
    window = json.loads(path.read_text())
    window.pop("cpu", None)
    path.write_text(json.dumps(window))
    support.judge_truth(folder / "truth", samples, *options)


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def cpu_time(pid):
    """In nanoseconds, by the process's own CPU-time clock."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def children_of(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]


def listening_ports(pid):
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed meanwhile
            own.add(os.readlink(link))
    rows = [line.split() for table in ("tcp", "tcp6") for line in Path(f"/proc/{pid}/net/{table}").read_text().splitlines()]
    return [int(row[1].split(":")[1], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def remove_attach_socket(pid):
    """A killed JVM leaves it behind, and another user's JVM that gets the same pid cannot replace it."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        os.unlink(f"/tmp/.java_pid{pid}")


@contextlib.contextmanager
def running(*command, **options):
    """A process in a group of its own, all of which is ended afterwards."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([str(word) for word in command], start_new_session=True, **options) as process:
        remove_attach_socket(process.pid)
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            remove_attach_socket(process.pid)


def wait_until_warm(folder, seconds=1):
    wait_for((folder / "truth/window.json").exists)
    time.sleep(seconds)


def compile_c(folder, name, *flags):
    run("cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", *flags, PROGRAMS / f"native/{name}.c", "-o", folder / name)
    return folder / name


def copy_of_build(folder):
    """jitstack and its agents, where any user can read them."""
    (folder / "bin").mkdir()
    (folder / "lib").mkdir()
    for runtime in ("jvm", "node", "ruby", "python"):
        shutil.copy(support.agent(runtime), folder / "lib")
    shutil.copy(support.PRELOAD, folder / "lib")
    return Path(shutil.copy(JITSTACK, folder / "bin"))


def control(pid, action, **options):
    return jitstack("ctl", pid, action, **options)


class Load(threading.Thread):
    """Requests without pause, until the end of a `with`."""

    def __init__(self, port):
        super().__init__()
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self.answers, self.wanted = [], True

    def run(self):
        while self.wanted:
            try:
                self.connection.request("GET", "/")
                self.answers.append(self.connection.getresponse().read())
            except (OSError, http.client.HTTPException) as failure:
                self.answers.append(failure)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.wanted = False
        self.join()
        self.connection.close()
