"""Time is conserved: weights add up to the CPU time that the kernel accounted, and each function has its share."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import support
from support import JITSTACK, case, names, ruby, run, samples_of
from support.recorder import NOBODY, compile_c, copy_of_build, cpu_time, record, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")


def weight(samples, name=None):
    return sum(sample["weight"] for sample in samples if name is None or name in names(sample))


def unsampled(samples):
    return weight([sample for sample in samples if names(sample)[0].startswith("[unsampled")])


def record_timed(folder, options, script, **how):
    """Records a shell script. Returns the samples, and the CPU time that the kernel gave the shell and its children."""
    done = record(folder, *options, "--", "bash", "-c", f"{script}; times", **how)
    seconds = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", done.stdout))
    return samples_of(folder), seconds * 1e9


@pytest.fixture
def recorder(request, folder):
    """The folder, the recorder's options, and how to run it: with either sampler, or as an ordinary user."""
    if request.param != "user":
        return folder, ["--sampler", request.param], {}
    place = request.getfixturevalue("open_folder")
    os.chown(place, 65534, 65534)
    return place, [], {"prefix": NOBODY, "program": copy_of_build(place)}


each_recorder = pytest.mark.parametrize("recorder", ["perf", "timer", "user"], indirect=True)


@each_recorder
@pytest.mark.parametrize("load", ["requests", "pool", "kernel"])
def test_an_attached_service_has_its_time_where_it_spent_it(recorder, load):
    folder, options, how = recorder
    # Timers sample only at the kernel's ticks, so chance would move the work's share by 8% in 1,000 rounds.
    rounds = 4000 if "timer" in options else 1000
    java = [*how.get("prefix", []), *support.compile_java(folder, support.java(), "Workloads"), "Workloads", load, rounds]
    command = [*how.get("prefix", []), how.get("program", JITSTACK), "record", *options, "-p"]
    with running(*java, stdin=subprocess.PIPE) as service:
        service.stdout.readline()
        with running(*command, service.pid, cwd=folder, stderr=subprocess.PIPE) as recording:
            assert any("recording; Ctrl-C" in line for line in recording.stderr)
            before = cpu_time(service.pid)
            print(file=service.stdin, flush=True)
            spent = int(service.stdout.readline())
            recording.send_signal(signal.SIGINT)
            used = cpu_time(service.pid) - before
            assert recording.wait() == 0
    samples = samples_of(folder)
    print(f"weights: {weight(samples) / used:.1%} in all, {weight(samples, 'Workloads.measured') / spent:.0%} of the work")
    assert weight(samples) == pytest.approx(used, rel=0.03)
    assert weight(samples, "Workloads.measured") == pytest.approx(spent, rel=0.25)


@each_recorder
def test_a_parallel_build_has_all_of_its_time(recorder):
    folder, options, how = recorder
    (folder / "Makefile").write_text("all: $(shell seq 40)\n%:\n\t@echo 'int f(void) { return 1; }' | cc -c -xc - -o $@.o\n")
    samples, used = record_timed(folder, options, "make -s -j4", **how)
    print(f"weights: {weight(samples) / used:.1%} in all, {unsampled(samples) / used:.0%} unsampled")
    assert weight(samples) == pytest.approx(used, rel=0.03)
    if "timer" in options:
        assert weight(samples, "[unsampled: no agent]") == weight(samples)


def test_short_processes_have_their_functions(folder):
    spin = compile_c(folder, "spin")
    samples, used = record_timed(folder, [], f"for i in $(seq 300); do {spin} 0.003 >/dev/null; done")
    assert weight(samples) == pytest.approx(used, rel=0.03)
    assert weight(samples, "spin_for") > 0.75 * 300 * 2e6 and len(samples) < 3 * 300


@pytest.mark.parametrize("recorder", ["user"], indirect=True)
def test_hidden_kernel_time_of_a_program_without_an_agent_is_labelled(recorder):
    folder, options, how = recorder
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("every user may sample this kernel")
    samples, used = record_timed(folder, options, "dd if=/dev/urandom of=/dev/null bs=1M count=200", **how)
    assert weight(samples) == pytest.approx(used, rel=0.03)
    assert weight([s for s in samples if s["thread"] == "dd"], "[unsampled: kernel]") > 0.8 * used
    said = record(folder, "-e", "context-switches", "--", "sleep", 0.1, **how).stderr
    assert "there will be no samples" in said and "perf_event_paranoid" in said


@pytest.mark.parametrize("recorder", ["user"], indirect=True)
def test_time_after_a_setuid_exec_is_labelled(recorder):
    folder, options, how = recorder
    # It becomes a third user's, who has no rights either.
    spin = shutil.move(compile_c(folder, "spin"), folder / "privileged")
    os.chown(spin, 65533, 65533)
    os.chmod(spin, 0o4755)
    if os.statvfs(folder).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder's mount ignores setuid")
    samples, used = record_timed(folder, options, f"{spin} 0.6", **how)
    assert weight(samples) == pytest.approx(used, rel=0.03) and weight(samples, "[unsampled: privileged]") > 0.7 * used


@pytest.mark.parametrize("has_agent", [False, True])
def test_lost_samples_are_labelled_and_lost_switches_are_not_counted_as_samples(folder, has_agent):
    """An agent's timers have a pool of their own, which may hold nearly all of the samples."""
    python = [*["env", "-u", "JITAGENT_PYTHON"] * (not has_agent), "/usr/bin/python3"]
    script = "import time\nprint(flush=True)\nwhile time.process_time() < 1.5: time.sleep(1e-6)\nprint(flush=True)\ninput()"
    with running(JITSTACK, "record", "--", *python, "-c", script, cwd=folder, stdin=subprocess.PIPE,
                 stderr=subprocess.PIPE) as recording:
        recording.stdout.readline()
        recording.send_signal(signal.SIGSTOP)
        recording.stdout.readline()
        recording.send_signal(signal.SIGCONT)
        said = recording.communicate("\n")[1]
    samples = samples_of(folder)
    lost = int(re.search(r"(\d+) lost, in", said)[1])
    assert lost < 320 and "records of context switches" in said and weight(samples) == pytest.approx(1.5e9, rel=0.03)
    assert has_agent or (lost > 0 and weight(samples, "[unsampled: lost]") > 0.1e9)


def test_a_program_that_ends_while_its_samples_are_lost_has_that_label(folder):
    script = "import os, time\nprint(os.getpid(), flush=True)\nwhile time.process_time() < 1.5: time.sleep(1e-6)"
    with running(JITSTACK, "record", "--", "env", "-u", "JITAGENT_PYTHON", "/usr/bin/python3", "-c", script,
                 cwd=folder) as recording:
        status = Path(f"/proc/{int(recording.stdout.readline())}/status")
        recording.send_signal(signal.SIGSTOP)
        wait_for(lambda: "zombie" in status.read_text())
        recording.send_signal(signal.SIGCONT)
        recording.wait()
    samples = samples_of(folder)
    assert weight(samples, "[unsampled: lost]") > 0.9 * unsampled(samples) > 0.1e9


def test_a_steady_program_has_next_to_nothing_unsampled(folder):
    record(folder, "--", compile_c(folder, "spin"), 1)
    samples = samples_of(folder)
    assert unsampled(samples) < 0.03 * weight(samples)


@pytest.mark.parametrize("recorder", ["perf", "timer"], indirect=True)
@pytest.mark.parametrize("version", [case(v in ("3.1", "4.0"), v) for v in ("3.1", "3.2", "3.3", "3.4", "4.0")])
def test_rubys_short_threads_and_system_calls_have_exact_ruby_frames(recorder, version):
    folder, options, _ = recorder
    script = """def now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
        def busy(seconds) = (stop = now + seconds; yield while now < stop)
        def request = busy(0.002) { 300.times {} }
        def reading(file, bytes) = busy(0.7) { file.sysread(65536, bytes) }
        350.times { Thread.new { request }.join }
        reading(File.open("/dev/urandom"), +"")"""
    record(folder, *options, "--", ruby(version), "-e", script)
    samples = samples_of(folder)
    exact = [s for s in samples if not any(f["runtime"] == "ruby" and f.get("approximate") for f in s["frames"])]
    assert weight(exact, "Object#request") == pytest.approx(0.7e9, rel=0.3)
    assert weight(exact, "Object#reading") == pytest.approx(0.7e9, rel=0.3)
    reading = [sample for sample in exact if "Object#reading" in names(sample)]
    assert support.share(reading, lambda sample: sample["frames"][0]["runtime"] == "kernel") > 80
    if "perf" in options and not os.geteuid():
        assert support.share(reading, lambda sample: "vfs_read" in names(sample)) > 60


def test_only_processors_that_are_online_get_a_ring(folder, namespaces):
    """As on a virtual machine with slots for many more."""
    (folder / "possible").write_text("0-4095\n")
    script = f"mount --bind possible /sys/devices/system/cpu/possible && {JITSTACK} record --sampler perf -- \"$0\" 0.3"
    run(*namespaces, "--mount-proc", "sh", "-c", script, compile_c(folder, "spin"), cwd=folder)
    assert weight(samples_of(folder), "spin_for") > 0


def test_running_out_of_descriptors_is_named_with_its_remedy(folder):
    script = "50.times { Thread.new { sleep } }; sleep 0.3; puts; $stdout.flush; sleep"
    with running(ruby(), "-r", support.agent("ruby"), "-e", script, cwd=folder) as service:
        service.stdout.readline()
        said = record(folder, "-d", 0.1, "-p", service.pid, prefix=["prlimit", "--nofile=48"], check=False).stderr
    assert "Too many open files" in said and "ulimit -Hn" in said
