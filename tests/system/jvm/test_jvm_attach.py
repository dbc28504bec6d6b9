"""A JVM gets SIGQUIT only if it will then listen: no thread dump reaches its output, and no trigger file stays."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from support import JITSTACK, case, compile_java, java, run
from support.recorder import NOBODY, children_of, compile_c, copy_of_build, record, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")
JDKS = (8, 11, 17, 21, 25)
OFF, ON = "-XX:+DisableAttachMechanism", "-XX:-DisableAttachMechanism"
NO_HSPERFDATA = "-XX:-UsePerfData"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    compile_java(folder, java(8), "Server")
    return folder


def triggers(folder, pid):
    return [path for path in (folder / f".attach_pid{pid}", Path(f"/tmp/.attach_pid{pid}")) if path.exists()]


@contextlib.contextmanager
def quiet_jvm(folder, classes, version, *flags, prefix=(), variables=None):
    """Afterwards it must still run, and have printed nothing."""
    for name, text in (("arguments", OFF), ("flags", "+DisableAttachMechanism")):
        (folder / name).write_text(text + "\n")
    with running(*prefix, java(version), "-cp", classes, *flags, "Server", cwd=folder,
                 env=os.environ | (variables or {})) as jvm:
        jvm.stdout.readline()
        for name in ("arguments", "flags"):
            (folder / name).write_text("")
        yield jvm
        assert jvm.poll() is None
        jvm.terminate()
        assert not jvm.stdout.read() and not triggers(folder, jvm.pid)


def attach(folder, pid, **options):
    """Why there is no agent, or None."""
    said = record(folder, "-d", 0.05, "-p", pid, **options).stderr
    return said if "without an agent" in said else None


FORBIDDING = {"option": ([ON, OFF], {}), "argfile": (["@arguments"], {}), "flags file": (["-XX:Flags=flags"], {}),
              "variable": ([ON], {"_JAVA_OPTIONS": OFF}), "private memory": (["-XX:+PerfDisableSharedMem", OFF], {}),
              "no hsperfdata": ([NO_HSPERFDATA, "-XX:Flags=flags"], {})}
ALLOWING = {"overridden": ([OFF, ON], {}), "overridden variable": ([ON], {"JAVA_TOOL_OPTIONS": OFF}),
            "-Xrs": (["-Xrs"], {}), "no hsperfdata": ([NO_HSPERFDATA, "-XX:Flags=flags", ON], {})}


def ways(table):
    usual = {(8, "no hsperfdata"), (17, "argfile"), (17, "overridden"), (17, "-Xrs"), (25, "no hsperfdata")}
    return [case((version, way) in usual, version, way)
            for version in JDKS for way in table if (version, way) != (8, "argfile")]


@pytest.mark.parametrize("version, way", ways(FORBIDDING))
def test_a_jvm_that_forbids_attaching_gets_no_signal(folder, classes, version, way):
    flags, variables = FORBIDDING[way]
    with quiet_jvm(folder, classes, version, *flags, variables=variables) as jvm:
        assert f"runs with {OFF}" in attach(folder, jvm.pid)


@pytest.mark.parametrize("version, way", ways(ALLOWING))
def test_a_jvm_that_allows_attaching_is_not_refused(folder, classes, version, way):
    flags, variables = ALLOWING[way]
    with quiet_jvm(folder, classes, version, *flags, variables=variables) as jvm:
        assert not attach(folder, jvm.pid)


@pytest.mark.parametrize("flags, reason", [([OFF, ON], None), case(False, [ON, OFF], OFF), (["@arguments"], "cannot tell"),
                                           case(False, ["-XX:Flags=flags"], "cannot tell")])
def test_without_hsperfdata_or_its_memory_only_plain_options_are_trusted(folder, classes, namespaces, flags, reason):
    """The recorder cannot open the JVM's memory, as is usual under Yama."""
    if os.geteuid():
        pytest.skip("only root can hide a file from the recorder and still attach")
    with quiet_jvm(folder, classes, 17, NO_HSPERFDATA, *flags) as jvm:
        hiding = ["unshare", "--mount", "sh", "-c", f'mount --bind /dev/null /proc/{jvm.pid}/mem && exec "$@"', "sh"]
        said = attach(folder, jvm.pid, prefix=hiding)
        assert reason in said if reason else not said


@pytest.mark.parametrize("version", [case(version == 8, version) for version in JDKS])
def test_a_jvm_whose_files_in_tmp_were_deleted_listens_anew(folder, classes, version):
    with quiet_jvm(folder, classes, version, "-XX:+StartAttachListener") as jvm:
        for path in [Path(f"/tmp/.java_pid{jvm.pid}"), *Path("/tmp").glob(f"hsperfdata_*/{jvm.pid}")]:
            path.unlink()
        assert not attach(folder, jvm.pid)


@pytest.mark.parametrize("flag, is_replaced, reason", [case(False, "-Xrs", False, "does not handle SIGQUIT"),
                                                       ("-XX:+StartAttachListener", True, "does not lead to it")])
def test_a_lost_socket_that_the_jvm_will_not_mend(folder, classes, flag, is_replaced, reason):
    with quiet_jvm(folder, classes, 17, flag) as jvm:
        path = Path(f"/tmp/.java_pid{jvm.pid}")
        path.unlink()
        if is_replaced:
            path.touch()
        assert reason in attach(folder, jvm.pid)


def test_a_jvm_without_a_writable_tmp_gets_no_signal(folder, classes, namespaces):
    script = f'mount --bind {classes} /mnt && mount -t tmpfs -o ro none /tmp && exec "$@"'
    with running(*namespaces, "--mount-proc", "sh", "-c", script, "sh", java(), "-cp", "/mnt", "Server") as outer:
        outer.stdout.readline()
        [pid] = children_of(outer.pid)
        assert "cannot make its attach socket" in attach(folder, pid)
        os.kill(pid, signal.SIGTERM)
        assert not outer.stdout.read()


@pytest.mark.parametrize("is_in_own_folder", [case(False, False), True])
def test_another_users_trigger_file(open_folder, is_in_own_folder):
    """The JVM rejects it. One in /tmp can be outranked by a file in the JVM's own folder."""
    program = copy_of_build(open_folder)
    compile_java(open_folder, java(), "Server")
    os.chown(open_folder, 65534, 65534)
    with quiet_jvm(open_folder, open_folder, 17, prefix=NOBODY) as jvm:
        foreign = (open_folder if is_in_own_folder else Path("/tmp")) / f".attach_pid{jvm.pid}"
        try:
            foreign.touch()
            foreign.chmod(0o666)
            os.chown(foreign, 65533, 65533)
            said = attach(open_folder, jvm.pid, prefix=NOBODY, program=program)
        finally:
            foreign.unlink()
        assert "would not accept" in said if is_in_own_folder else not said


def test_recorders_that_attach_at_once_send_one_signal(folder, classes):
    with quiet_jvm(folder, classes, 17) as jvm, contextlib.ExitStack() as stack:
        command = JITSTACK, "record", "-d", 0.05, "-p", jvm.pid, "-o"
        recorders = [stack.enter_context(running(*command, folder / f"{i}.rec")) for i in range(4)]
        assert [recorder.wait(60) for recorder in recorders] == [0] * 4


@pytest.mark.parametrize("ending", [case(False, signal.SIGINT), signal.SIGKILL])
def test_the_trigger_outlasts_an_interrupted_recorder_until_the_jvm_has_seen_it(folder, classes, ending):
    """A stale trigger makes the recorder wait before it signals, which gives the time to stop the JVM."""
    def has_sigquit_pending():
        status = dict(line.split(":", 1) for line in Path(f"/proc/{jvm.pid}/status").read_text().splitlines())
        return int(status["ShdPnd"], 16) >> (signal.SIGQUIT - 1) & 1

    def is_locked():
        return f":{os.stat(f'/proc/{jvm.pid}/environ').st_ino} " in Path("/proc/locks").read_text()

    with quiet_jvm(folder, classes, 17) as jvm:
        Path(f"/tmp/.attach_pid{jvm.pid}").touch()
        with running(JITSTACK, "record", "-p", jvm.pid, cwd=folder, stderr=subprocess.DEVNULL) as recorder:
            wait_for(is_locked)
            jvm.send_signal(signal.SIGSTOP)
            wait_for(has_sigquit_pending)
            os.killpg(recorder.pid, ending)
            recorder.wait(60)
        assert triggers(folder, jvm.pid)
        jvm.send_signal(signal.SIGCONT)
        wait_for(lambda: not triggers(folder, jvm.pid))


def test_openj9_gets_no_signal(folder):
    """A stand-in has its libraries' names. SIGQUIT would end it."""
    libraries = [folder / name for name in ("libjli.so", "libjvm.so", "libj9vm29.so")]
    for library in libraries:
        run("cc", "-shared", "-xc", "-", "-o", library, input="void f(void) {}")
    with running(compile_c(folder, "spin"), 60, env={"LD_PRELOAD": ":".join(map(str, libraries))}) as process:
        process.stdout.readline()
        assert "OpenJ9" in attach(folder, process.pid) and process.poll() is None
