"""`jitstack record --children` and `--cgroup`: a service whose processes come and go."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, case, names
from support.recorder import cpu_time, record, remove_attach_socket, running, wait_for

SUPERVISOR = PROGRAMS / "node/supervisor.js"


@contextlib.contextmanager
def recording(folder, *options):
    with running(JITSTACK, "record", *options, cwd=folder, stderr=subprocess.PIPE) as recorder:
        assert any("recording;" in line for line in recorder.stderr)
        yield recorder
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(60) == 0


def let_it_be_sampled(folder, pid):
    """Waits for its agent's files, and then until it has computed for a while."""
    wait_for(lambda: any(path.stat().st_size for path in folder.glob(f"jitstack.rec/**/jit-{pid}.dump")), 60)
    time.sleep(0.5)
    before = cpu_time(pid)
    wait_for(lambda: cpu_time(pid) > before + 0.2e9)


def pids_in(samples, function):
    return {sample["pid"] for sample in samples if function in names(sample)}


@pytest.mark.parametrize("options", [case(True, []), case(False, ["--sampler", "timer"]), case(False, ["-e", "wall"])])
def test_existing_and_later_children_get_agents_and_are_sampled_once(sampling, folder, options):
    with running(support.node(), SUPERVISOR) as supervisor:
        first = int(supervisor.stdout.readline())
        with recording(folder, *options, "-p", supervisor.pid, "--children"):
            let_it_be_sampled(folder, first)
            os.kill(first, signal.SIGKILL)
            second = int(supervisor.stdout.readline())
            let_it_be_sampled(folder, second)
        used = cpu_time(second)
    samples = [sample for sample in support.samples_of(folder, "jitstack.rec") if sample["event"] == "cpu-clock"]
    assert pids_in(samples, "computeInWorker") == {first, second}
    assert sum(sample["weight"] for sample in samples if sample["pid"] == second) < 1.1 * used


def test_a_shell_that_becomes_a_jvm_gets_the_agent(sampling, folder):
    java = " ".join(map(str, support.compile_java(folder, support.java(), "Waits")))
    with running("sh", "-c", f"read go; (sleep 1.5; exec {java} Waits 60) & echo $!; wait", stdin=subprocess.PIPE) as shell:
        with recording(folder, "-e", "wall", "-p", shell.pid, "--children"):
            print(file=shell.stdin, flush=True)
            jvm = int(shell.stdout.readline())
            let_it_be_sampled(folder, jvm)
        remove_attach_socket(jvm)
    samples = support.samples_of(folder, "jitstack.rec")
    assert pids_in(samples, "Waits.enter") == {jvm}


@pytest.fixture
def cgroup():
    """A cgroup of the test's own, which limits nothing."""
    places = [Path("/sys/fs/cgroup", tree) for tree in ("", "systemd", "cpuacct")]
    root = next((place for place in places if os.access(place / "cgroup.procs", os.W_OK)), None)
    if not root:
        pytest.skip("only root can make a cgroup, and only where /sys/fs/cgroup is writable")
    group = root / f"jitstack-test-{os.getpid()}"
    group.mkdir()
    yield group
    wait_for(lambda: not (group / "cgroup.procs").read_text())
    group.rmdir()


def test_a_cgroup_is_followed_across_a_restart(sampling, folder, cgroup):
    workers = []
    with recording(folder, "--cgroup", cgroup):
        for _ in range(2):
            script = f"echo $$ > {cgroup}/cgroup.procs; exec {support.node()} {SUPERVISOR} worker"
            with running("sh", "-c", script) as worker:
                workers.append(worker.pid)
                let_it_be_sampled(folder, worker.pid)
            cgroup.rmdir()
            cgroup.mkdir()
    samples = support.samples_of(folder, "jitstack.rec")
    assert pids_in(samples, "computeInWorker") == set(workers) == {sample["pid"] for sample in samples}


def test_a_cgroup_that_does_not_exist_is_refused(folder):
    done = record(folder, "--cgroup", "no-such-unit.service", check=False)
    assert done.returncode and "there is no cgroup no-such-unit.service" in done.stderr
    assert not list(folder.iterdir())
