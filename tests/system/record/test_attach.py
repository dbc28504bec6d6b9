"""`jitstack record -p` and `jitstack ctl`, on processes that are running already."""

import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, case, convert, names, run, samples_of, share
from support.recorder import (NOBODY, Load, children_of, compile_c, control, copy_of_build, judge_part_of_run,
                              leaves_without_an_agent, listening_ports, record, running, truth_program, wait_for,
                              wait_until_warm)

pytestmark = pytest.mark.usefixtures("sampling")
# Only one Node at a time can open its inspector on the default port, so these tests share a worker.
uses_default_inspector_port = pytest.mark.xdist_group("inspector")


def server_command(language, folder):
    if language == "java":
        # One compilation by C2 can take 20 MB, at any time.
        steady_size = ["-Xmx32m", "-Xms32m", "-XX:+AlwaysPreTouch", "-XX:TieredStopAtLevel=1"]
        return [*support.compile_java(folder, support.java(), "Server"), *steady_size, "Server"]
    return [support.node(), "--inspect-port=0", "--max-semi-space-size=1", PROGRAMS / "node/server.js"]


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def resident_megabytes(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@uses_default_inspector_port
@pytest.mark.parametrize("language, version, sampler", [
    case((version, sampler) in ((17, "perf"), (8, "timer"), (20, "timer"), (24, "perf")), language, version, sampler)
    for language, versions in (("java", (8, 11, 17, 21, 25)), ("js", (18, 20, 22, 24, 26)))
    for version in versions for sampler in ("perf", "timer")])
def test_truth_in_a_process_that_was_started_with_no_flags(folder, language, version, sampler):
    program = truth_program(language, folder, (support.java if language == "java" else support.node)(version))
    with running(*program, 60, cwd=folder) as process:
        wait_until_warm(folder)
        record(folder, "-d", 2, "-F", 999, "--sampler", sampler, "-p", process.pid)
        assert control(process.pid, "status").stdout == "paused\n" and not listening_ports(process.pid)
    judge_part_of_run(folder, samples_of(folder), "--need", 99.5, *leaves_without_an_agent(version))


@pytest.mark.parametrize("language, sampler", [("java", "timer"), ("js", "perf"), case(False, "java", "perf"),
                                               case(False, "js", "timer")])
def test_a_target_in_namespaces_of_its_own(folder, namespaces, language, sampler):
    """It has another /tmp and another network, and cannot see the agents."""
    program = " ".join(map(str, truth_program(language, folder)))
    script = (f"mount --bind . /mnt && mount -t tmpfs none {support.BUILD} && mount -t tmpfs none /tmp && "
              f"mkdir -p {folder} && mount --bind /mnt {folder} && ip link set lo up && exec {program} 60")
    with running(*namespaces, "--net", "--mount-proc", "sh", "-c", script, cwd=folder) as outer:
        wait_until_warm(folder)
        [pid] = children_of(outer.pid)
        said = record(folder, "-d", 1, "--sampler", sampler, "-p", pid).stderr
        assert "warning" not in said and not list(Path(f"/proc/{pid}/root/tmp").glob(".*jitagent*"))
    samples = [sample for sample in samples_of(folder) if any("truth_" in name for name in names(sample))]
    assert all(sample["pid"] == pid and sample["tid"] >= pid for sample in samples)
    assert share(samples, lambda s: s["end"] == "root" and any(name.endswith("truth_main") for name in names(s))) > 95


@uses_default_inspector_port
@pytest.mark.parametrize("language", ["java", "js"])
def test_root_attaches_to_another_users_process(open_folder, language):
    program = truth_program(language, open_folder)
    run("chown", "-R", 65534, open_folder)
    with running(*NOBODY, *program, 60, cwd=open_folder) as process:
        wait_until_warm(open_folder, 0.5)
        record(open_folder, "-d", 1.5, "-F", 999, "-p", process.pid)
    judge_part_of_run(open_folder, samples_of(open_folder), "--need", 99.5)


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_two_hundred_threads_and_an_exit_in_mid_recording(folder, sampler):
    command = support.compile_java(folder, support.java(), "Crowd")
    with running(*command, "Crowd", stdin=subprocess.PIPE) as crowd:
        crowd.stdout.readline()
        attach = [JITSTACK, "record", "-F", 499, "--sampler", sampler, "-p", crowd.pid]
        with running(*attach, cwd=folder, stderr=subprocess.PIPE) as recorder:
            assert "recording" in recorder.stderr.readline()
            crowd.stdin.close()
            assert recorder.wait(60) == 0
            print(recorder.stderr.read())
    working = [sample for sample in samples_of(folder) if "Crowd.work" in names(sample)]
    assert len({sample["thread"] for sample in working if sample["thread"].startswith("crowd-")}) > 190
    assert 0.7 < sum(sample["weight"] for sample in working) / (200 * 25e6) < 1.3


@pytest.mark.parametrize("language", ["java", "js"])
def test_twenty_rounds_under_load_fail_no_request_and_leak_nothing(folder, language):
    with running(*server_command(language, folder), cwd=folder) as server:
        port = int(server.stdout.readline())
        usage = []
        with Load(port) as load:
            wait_for(lambda: len(load.answers) > 100)
            for round in range(20):
                sampler = ("perf", "timer")[round % 2]
                seconds = 0.1 if round < 18 else 0.8
                record(folder, "-o", f"round-{round}", "-d", seconds, "--sampler", sampler, "-p", server.pid)
                usage.append((descriptors(server.pid), resident_megabytes(server.pid)))
        assert len(set(load.answers)) == 1 and listening_ports(server.pid) == [port]
    print(len(load.answers), "requests; descriptors and megabytes:", usage)
    assert min(count for count, _ in usage[-3:]) <= min(count for count, _ in usage[:3])
    assert min(size for _, size in usage[-5:]) - max(size for _, size in usage[5:10]) < 3
    for last in ("round-18", "round-19"):
        assert any(name.endswith("checksum") for sample in samples_of(folder, last) for name in names(sample))


def test_nodes_workers_are_reached_and_its_own_inspector_stays_open(folder):
    with running(support.node(), "--inspect=127.0.0.1:19229", PROGRAMS / "node/server.js", "worker") as server:
        server.stdout.readline()
        time.sleep(0.5)
        record(folder, "-d", 0.5, "-p", server.pid)
        assert 19229 in listening_ports(server.pid)
    assert share(samples_of(folder), lambda sample: "spinInWorker" in names(sample)) > 80


def test_an_inspector_port_that_another_process_holds_is_left_alone(folder):
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        with running(support.node(), f"--inspect-port={other.getsockname()[1]}", PROGRAMS / "node/server.js") as server:
            server.stdout.readline()
            said = record(folder, "-d", 0.1, "-p", server.pid).stderr
            assert "from outside, without an agent" in said and "is taken" in said and server.poll() is None
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_program_that_only_has_the_name_of_a_runtime_gets_no_signal(folder):
    for name in ("node", "java"):
        with running(compile_c(folder, "spin").rename(folder / name), 60) as process:
            process.stdout.readline()
            record(folder, "-F", 999, "-d", 0.3, "-o", f"{name}.rec", "-p", process.pid)
            assert "has no agent" in control(process.pid, "start", check=False).stderr
            assert record(folder, "--sampler", "timer", "-p", process.pid, check=False).returncode == 1
            assert process.poll() is None and not (folder / "jitstack.rec").exists()
        assert share(samples_of(folder, f"{name}.rec"), lambda sample: "spin_for" in names(sample)) > 90


def test_children_that_exist_are_pointed_out(folder):
    with running("sh", "-c", f"({compile_c(folder, 'spin')} 60; true); true") as shell:
        shell.stdout.readline()
        family = re.search(r"not sampled; `-p ([\d,]+)`", record(folder, "-d", 0.05, "-p", shell.pid).stderr)[1]
        assert len(family.split(",")) == 3 and "warning" not in record(folder, "-d", 0.5, "-p", family).stderr
    assert share(samples_of(folder), lambda sample: "spin_for" in names(sample)) > 90


def test_ctrl_c_ends_an_attached_recording(folder):
    with running(compile_c(folder, "spin"), 60) as process:
        with running(JITSTACK, "record", "-p", process.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
            recorder.stderr.readline()
            time.sleep(0.4)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(20) == 0 and process.poll() is None
    assert "warning" not in convert(folder)[1]
    assert "there is no process" in record(folder, "-p", process.pid, check=False).stderr


@pytest.mark.parametrize("language", ["java", "js"])
def test_a_paused_agent_starts_and_stops_into_fresh_files(folder, language):
    runtime, *arguments = truth_program(language, folder)
    agent = [support.java_agent()] if language == "java" else support.node_agent()
    with running(runtime, *agent, *arguments, 60, cwd=folder, env=os.environ | {"JITAGENT_OPTIONS": "paused"}) as process:
        wait_until_warm(folder, 0.5)
        assert control(process.pid, "status").stdout == "paused\n"
        assert not list(folder.glob("jit-*")) and not listening_ports(process.pid)
        for data in ("first.data", "second.data"):
            assert str(folder / f"jit-{process.pid}.dump") in control(process.pid, "start").stdout
            run(*support.perf_record_command(*support.STACK_COPIES), "-o", data, "-p", process.pid, "sleep", 1, cwd=folder)
            assert control(process.pid, "stop").stdout == "paused\n"
        support.jitstack("dump", "--check", folder / f"jit-{process.pid}.dump")
    for data in ("first.data", "second.data"):
        judge_part_of_run(folder, samples_of(folder, data), "--need", 99.5)


def test_an_agent_that_writes_its_own_files_goes_on_with_them(folder):
    java, *arguments = truth_program("java", folder)
    with running(java, support.java_agent("dir=own"), *arguments, 60, cwd=folder) as process:
        wait_until_warm(folder, 0.5)
        record(folder, "-d", 1.5, "-F", 999, "-p", process.pid)
        assert control(process.pid, "status").stdout.startswith("recording")
    (folder / "own").rename(folder / "gone")
    judge_part_of_run(folder, samples_of(folder), "--need", 99.5)


def test_only_the_owner_controls_an_agent(open_folder):
    program = copy_of_build(open_folder)
    variables = os.environ | {"JITAGENT_OPTIONS": "paused"}
    with running(support.node(), *support.node_agent(), PROGRAMS / "node/server.js", cwd=open_folder,
                 env=variables) as server:
        server.stdout.readline()
        assert "not ours" in run(*NOBODY, program, "ctl", server.pid, "start", check=False).stderr
        name = re.search(rf"@(jitagent-{server.pid}-\w+)", Path("/proc/net/unix").read_text())[1]
        ask = (f"import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET); s.connect('\\0{name}'); "
               "s.send(bytes([2]) + bytes(15)); print(s.recv(99))")
        assert run(*NOBODY, "/usr/bin/python3", "-c", ask, check=False).stdout in ("", "b''\n")
        assert control(server.pid, "status").stdout == "paused\n"


@pytest.mark.parametrize("version", [case(version == 17, version) for version in (8, 11, 17, 21, 25)])
def test_a_jvm_that_is_still_starting(folder, version):
    """Without class sharing and a compiler, it takes attach requests well before it has JVMTI."""
    def has_attach_listener():
        return Path(f"/tmp/.java_pid{process.pid}").exists()

    command = support.compile_java(folder, support.java(version), "Hot")
    with running(*command, "-Xshare:off", "-Xint", "-XX:+StartAttachListener", "Hot", 60, stderr=subprocess.PIPE) as process:
        try:
            wait_for(has_attach_listener)
            assert "without an agent" not in record(folder, "-d", 0.5, "-p", process.pid).stderr
        finally:
            Path(f"/tmp/.java_pid{process.pid}").unlink(missing_ok=True)
    assert any("Hot.main" in support.names(sample) for sample in support.samples_of(folder))
