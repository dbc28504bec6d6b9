"""What a paused JVM agent costs, and how exact the code is that was compiled while no one recorded."""

import struct
import subprocess
from pathlib import Path

import pytest
from support import case, compile_java, java, java_agent, run, samples_of, share
from support.recorder import record, running

pytestmark = pytest.mark.usefixtures("sampling")
JDKS = pytest.mark.parametrize("version", [case(version in (8, 25), version) for version in (8, 11, 17, 21, 25)])


def later_command(folder, version, *flags):
    return [*compile_java(folder, java(version), "Later"), "-Xbatch", *flags, "Later"]


def top_frames(folder, jvm):
    """Those of the compiled code of the spinning thread, in a new recording."""
    record(folder, "-d", 0.4, "-F", 999, "-p", jvm.pid)
    return [sample["frames"][0] for sample in samples_of(folder) if sample["frames"][0].get("tier")]


def is_exactly_in(name, line):
    return lambda frame: (frame["name"], frame.get("line"), frame.get("approximate")) == (name, line, None)


@JDKS
def test_a_jvm_that_started_with_the_paused_agent_has_exact_positions(folder, version):
    with running(*later_command(folder, version, java_agent("paused")), stdin=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        assert share(top_frames(folder, jvm), is_exactly_in("Later.first", 6)) > 90


@JDKS
def test_older_code_is_marked_and_what_is_compiled_after_an_attach_is_exact(folder, version):
    with running(*later_command(folder, version), stdin=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        assert share(top_frames(folder, jvm), lambda frame: frame.get("approximate")) > 99
        jvm.stdin.close()
        jvm.stdout.readline()
        assert share(top_frames(folder, jvm), is_exactly_in("Later.second", 11)) > 90


def test_a_user_who_turns_off_debug_non_safepoints_is_obeyed_and_gets_marks(folder):
    flags = "-XX:+UnlockDiagnosticVMOptions", "-XX:-DebugNonSafepoints", java_agent()
    with running(*later_command(folder, 17, *flags), stdin=subprocess.PIPE, cwd=folder) as jvm:
        jvm.stdout.readline()
        assert share(top_frames(folder, jvm), lambda frame: frame.get("approximate")) > 99


def notifies_jvmti_of_mounts(pid):
    """HotSpot's own switch for that, which is what makes a yield dear."""
    mappings = Path(f"/proc/{pid}/maps").read_text().splitlines()
    start, *_, library = next(line.split() for line in mappings if "libjvm" in line)
    symbols = [line.split() for line in run("nm", library).stdout.splitlines() if "_VTMS_notify_jvmti_eventsE" in line]
    if not symbols:
        pytest.skip("this libjvm.so has no symbols")
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(int(start.split("-")[0], 16) + int(symbols[0][0], 16))
        return struct.unpack("?", memory.read(1))[0]


@pytest.mark.parametrize("version", [case(version == 25, version) for version in (21, 25)])
def test_virtual_threads_do_not_pay_for_the_agent_before_or_after_a_recording(folder, version):
    with running(*later_command(folder, version, java_agent("paused")), stdin=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        assert not notifies_jvmti_of_mounts(jvm.pid)
        record(folder, "-d", 0.1, "-p", jvm.pid)
        assert not notifies_jvmti_of_mounts(jvm.pid)


@pytest.mark.parametrize("order", [1, -1])
def test_a_debugger_is_still_told_of_virtual_threads(folder, order):
    debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"
    with running(*later_command(folder, 25, *[java_agent("paused"), debugger][::order]), stdin=subprocess.PIPE) as jvm:
        jvm.stdout.readline()
        assert notifies_jvmti_of_mounts(jvm.pid)
