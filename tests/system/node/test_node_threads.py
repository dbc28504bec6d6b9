"""Node's threads are told apart, in recordings and in `bt`, and the kernel's names for them stay as they are."""

import contextlib
import subprocess
import time
from pathlib import Path

import pytest
from support import JITSTACK, PROGRAMS, case, names, node, samples_of
from support.backtraces import backtraces
from support.recorder import record, running, wait_for

PROGRAM = PROGRAMS / "node/threads.js"
WORKER = "thumbnails of large pictures"
TITLE = "orders service: accepting"


def versions(usual):
    return pytest.mark.parametrize("version", [case(version == usual, version) for version in (18, 20, 22, 24, 26)])


def own_name(version, role):
    return role if version == 24 else f"node-{role}"


@contextlib.contextmanager
def started(folder, version, *prefix):
    """A long first argument leaves libuv the room for a long title."""
    with running(*prefix, node(version), PROGRAM, "x" * 50, cwd=folder, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def set_title(process):
    print(TITLE, file=process.stdin, flush=True)


def threads_with(samples, text):
    return {sample["thread"] for sample in samples if any(text in name for name in names(sample))}


def check_other_threads(samples):
    assert threads_with(samples, "inNamedWorker") == {WORKER}
    assert threads_with(samples, "inPlainWorker") == {"worker-2"}
    assert threads_with(samples, "DoThreadPoolWork") == {"libuv-worker"}


def kernels_names(pid):
    return {task.name: (task / "comm").read_text() for task in Path(f"/proc/{pid}/task").iterdir()}


@versions(20)
def test_threads_of_a_launched_program(sampling, folder, version):
    with started(folder, version, JITSTACK, "record", "-F", 999, "--") as process:
        time.sleep(1.5)
        set_title(process)
        time.sleep(0.7)
        process.stdin.close()
        assert process.wait(60) == 0
    samples = samples_of(folder)
    check_other_threads(samples)
    assert threads_with(samples, "inMain") == {own_name(version, "MainThread"), TITLE}
    assert threads_with(samples, "DefaultJobWorker::Run") == {own_name(version, "V8Worker")}


@versions(22)
def test_threads_of_a_running_program(sampling, folder, version):
    with started(folder, version) as process:
        set_title(process)
        wait_for(lambda: kernels_names(process.pid)[str(process.pid)].strip() == TITLE[:15].strip())
        before = kernels_names(process.pid)
        record(folder, "-F", 999, "-d", 1, "-p", process.pid)
        assert before.items() <= kernels_names(process.pid).items()
    samples = samples_of(folder)
    check_other_threads(samples)
    assert threads_with(samples, "inMain") == {TITLE}


@versions(20)
def test_threads_in_backtraces(folder, version):
    with started(folder, version) as process:
        threads = [thread["thread"] for thread in backtraces("-p", process.pid)]
    assert sorted(threads) == sorted([own_name(version, "MainThread"), "DelayedTaskScheduler", "SignalInspector", WORKER,
                                      "worker-2", *[own_name(version, "V8Worker"), "libuv-worker"] * 4])
