"""Attaching to Node goes through its inspector, which must end up as it was, whatever happens."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
import support
from support import JITSTACK, case
from support.recorder import NOBODY, copy_of_build, listening_ports, record, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")
versions = pytest.mark.parametrize("version", [case(version == 26, version) for version in (18, 20, 22, 24, 26)])

STAY = "console.log('ready'); setInterval(() => {}, 1000);"
# Each call lasts until the program's input has a line.
BLOCKING_CALLS = {
    "execSync": "require('child_process').execSync('read line', {stdio: 'inherit'})",
    "readSync": "require('fs').readSync(0, Buffer.alloc(9))",
}
# This one looks like a Node that can answer, as does any that becomes blocked just when the signal is sent.
BUSY_IN_NATIVE_CODE = """
    #include <poll.h>
    void *napi_register_module_v1(void *environment, void *exports) {
        while (poll(&(struct pollfd){0, POLLIN}, 1, 0) <= 0) for (volatile int i = 0; i < 1000000; i++);
        return exports;
    }"""


@contextlib.contextmanager
def node_running(version, code, *flags, prefix=(), **options):
    with running(*prefix, support.node(version), "--inspect-port=0", *flags, "-e", code, stdin=subprocess.PIPE,
                 stderr=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def unblock(process):
    process.stdin.write("\n")
    process.stdin.flush()
    assert process.stdout.readline() == "unblocked\n"


def output_at_end(process):
    process.kill()
    return process.stdout.read() + process.stderr.read()


def guardians_of(process):
    """A guardian has the recorder's command line, which ends in the target."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "comm").read_text() == "close-inspector\n" and (entry / "cmdline").read_text().endswith(
                    f"\0{process.pid}\0"):
                found.append(entry.name)
    return found


def waiting_wake_ups(process):
    return sum(int(line.split()[1], 16) for info in Path(f"/proc/{process.pid}/fdinfo").iterdir()
               for line in info.read_text().splitlines() if line.startswith("eventfd-count:"))


def attach(folder, process, **options):
    return record(folder, "-d", 0.1, "-p", process.pid, **options).stderr


@versions
@pytest.mark.parametrize("call", [case(call == "execSync", call) for call in BLOCKING_CALLS])
def test_a_blocked_node_gets_no_signal(folder, version, call):
    code = f"{STAY} {BLOCKING_CALLS[call]}; setTimeout(() => console.log('unblocked'), 100)"
    with node_running(version, code) as process:
        wait_for(lambda: Path(f"/proc/{process.pid}/wchan").read_text() not in ("0", ""))
        assert "blocked in a synchronous call" in attach(folder, process)
        unblock(process)
        assert not listening_ports(process.pid) and not guardians_of(process) and not output_at_end(process)


@versions
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, case(False, None)])
def test_an_inspector_that_opens_after_the_recorder_has_gone_is_closed(folder, version, ending):
    (folder / "busy.c").write_text(BUSY_IN_NATIVE_CODE)
    support.run("cc", "-shared", "-fPIC", "busy.c", "-o", "busy.node", cwd=folder)
    with node_running(version, f"{STAY} require('./busy.node'); console.log('unblocked')", cwd=folder) as process:
        wait_for(lambda: "busy.node" in Path(f"/proc/{process.pid}/maps").read_text())
        before = waiting_wake_ups(process)
        with running(JITSTACK, "record", "-d", 0.1, "-p", process.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
            wait_for(lambda: waiting_wake_ups(process) > before)
            if ending:
                os.killpg(recorder.pid, ending)
            said = recorder.communicate(timeout=60)[1]
            assert ending == signal.SIGKILL or "has not answered yet" in said
        assert guardians_of(process)
        unblock(process)
        assert "Debugger listening" in process.stderr.readline()
        wait_for(lambda: not guardians_of(process) and not listening_ports(process.pid))
        assert process.poll() is None


@versions
def test_an_inspector_whose_address_is_not_published_is_used_and_closed(folder, version):
    with node_running(version, f"process.title = 'service'; {STAY}", "--inspect-publish-uid=stderr") as process:
        assert "warning" not in attach(folder, process)
        assert not listening_ports(process.pid) and not guardians_of(process)


@versions
@pytest.mark.parametrize("is_open", [True, False])
def test_the_programs_servers_get_no_connection_and_its_open_inspector_stays(folder, version, is_open):
    """One server has the port that the options name for the inspector, and another is a worker's."""
    code = f"""
        const serve = (then) => require('net').createServer(() => require('fs').writeSync(1, 'connection')).listen(
            0, '127.0.0.1', function () {{ then(this.address().port); }});
        if ({int(is_open)}) require('inspector').open(0);
        serve((port) => {{
            process.title = `--inspect-port=${{port}}`;
            new (require('worker_threads').Worker)(
                `(${{serve}})(() => require('worker_threads').parentPort.postMessage(0))`, {{eval: true}}
            ).on('message', () => console.log('ready'));
        }});"""
    with node_running(version, code) as process:
        ports = listening_ports(process.pid)
        assert "warning" not in attach(folder, process)
        assert listening_ports(process.pid) == ports and len(ports) == 2 + is_open
        assert "connection" not in output_at_end(process)


@versions
def test_the_programs_own_handler_for_sigusr1_does_not_run(folder, version):
    with node_running(version, f"process.on('SIGUSR1', () => process.exit(1)); {STAY}") as process:
        assert "its own handler for SIGUSR1" in attach(folder, process)
        assert process.poll() is None and not output_at_end(process)


@versions
def test_a_node_that_is_still_starting(folder, version):
    """Its inspector answers from early in its bootstrap, which takes long without the compilers and snapshots."""
    flags = ["--inspect-port=0", "--no-node-snapshot", "--jitless", "--no-lazy"]
    with running(support.node(version), *flags, "-e", STAY, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) > 1)
        assert "warning" not in attach(folder, process)
        assert process.stdout.readline() == "ready\n" and not listening_ports(process.pid)


@pytest.mark.full
@versions
def test_the_inspector_is_closed_in_a_program_that_has_removed_its_globals(folder, version):
    with node_running(version, f"{STAY} delete globalThis.process; delete globalThis.setImmediate") as process:
        assert "without an agent" in attach(folder, process)
        wait_for(lambda: not guardians_of(process))
        assert process.poll() is None and not listening_ports(process.pid)


@pytest.mark.parametrize("flags, outcome", [([], ""), (["--inspect-publish-uid=stderr"], "address secret")])
def test_without_the_right_to_trace(open_folder, flags, outcome):
    """A preloaded library refuses the process's memory, as Yama does."""
    (open_folder / "refuse.c").write_text("""
        #define _GNU_SOURCE
        #include <errno.h>
        #include <string.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int open64(const char *path, int flags, int mode) {
            return !strncmp(path, "/proc/", 6) && !strcmp(strrchr(path, '/'), "/mem")
                ? (errno = EACCES, -1) : syscall(SYS_open, path, flags, mode);
        }
        int open(const char *path, int flags, int mode) { return open64(path, flags, mode); }""")
    support.run("cc", "-shared", "-fPIC", "refuse.c", "-o", "refuse.so", cwd=open_folder)
    support.run("chown", "-R", 65534, open_folder)
    with node_running(None, STAY, *flags, prefix=NOBODY, cwd=open_folder) as process:
        said = attach(open_folder, process, program=copy_of_build(open_folder),
                      prefix=[*NOBODY, "env", f"LD_PRELOAD={open_folder}/refuse.so"])
        assert outcome in said and ("without an agent" in said) == bool(outcome) and not listening_ports(process.pid)
        assert ("Debugger listening" in output_at_end(process)) != bool(outcome)
