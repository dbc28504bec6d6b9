"""Python under `jitstack record`."""

import collections
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, TESTS, case, jitstack, names, run, share
from support.cpython import (VERSIONS, as_a_trace, assert_churn_is_right, assert_kinds_of_waits, each_version, parked,
                             program, python_frames)
from support.recorder import NOBODY, Load, copy_of_build, record, running, truth_program, wait_for

pytestmark = pytest.mark.usefixtures("sampling")


def recorded(folder, *arguments, **options):
    record(folder, *arguments, **options)
    return support.samples_of(folder, "jitstack.rec")


def weight(samples):
    return sum(sample["weight"] for sample in samples)


@pytest.mark.parametrize("version, sampler", [
    case((version, sampler) in [("3.11", "perf"), ("3.13", "timer"), ("3.14t", "perf")], version, sampler)
    for version in VERSIONS for sampler in ("perf", "timer")])
def test_samples_are_exact(folder, version, sampler):
    command = truth_program("python", folder, support.python(version), seed=VERSIONS.index(version) + 1)
    samples = recorded(folder, "-F", 499, "--sampler", sampler, "--", *command, 1.5)
    support.judge_truth(folder / "truth", samples, "--need", 99)


def test_an_ordinary_user_gets_the_same(open_folder):
    command = truth_program("python", open_folder)
    copy = copy_of_build(open_folder)
    for each in (open_folder, open_folder / "truth"):
        each.chmod(0o777)
    samples = recorded(open_folder, "-F", 499, "--", *command, 1, prefix=NOBODY, program=copy)
    support.judge_truth(open_folder / "truth", samples, "--need", 99)
    shutil.rmtree(open_folder / "jitstack.rec")
    command = [support.python(), shutil.copy(program("waits"), open_folder), 1]
    assert_kinds_of_waits(recorded(open_folder, "-e", "off-cpu", "--", *command, prefix=NOBODY, program=copy), "3.11")


def test_stock_perf_gets_approximate_frames(folder):
    command = ["env", f"LD_PRELOAD={support.agent('python')}", *truth_program("python", folder), 1]
    support.record(folder, command, *support.STACK_COPIES, rate=299)
    samples = support.samples_of(folder)
    support.judge_truth(folder / "truth", samples, "--level", "lines", "--need", 95)
    assert all(frame.get("approximate") for sample in samples for frame in python_frames(sample))


@pytest.mark.parametrize("version", each_version(["3.13"], but=["3.10", "3.11"]))
def test_trampolines_double_no_frame(folder, version):
    python, *arguments = truth_program("python", folder, support.python(version))
    samples = recorded(folder, "-F", 499, "--", python, "-X", "perf", *arguments, 1)
    support.remove_perf_maps(samples)
    support.judge_truth(folder / "truth", samples, "--need", 99)


@pytest.mark.parametrize("mode, need", [("lines", 70), ("waits", 90)])
@pytest.mark.parametrize("version", each_version(["3.11"]))
def test_each_line_has_its_time(folder, version, mode, need):
    source = shutil.copy(TESTS / "phases/phases.py", folder)
    samples = recorded(folder, "-e", "wall" if mode == "waits" else "cpu-clock", "-F", 499, "--",
                       support.python(version), source, mode, 3)
    support.judge("phases/score.py", samples, mode, source, "--log", folder / "phases.tsv", "--need", need)


@pytest.mark.parametrize("version", each_version())
def test_waiting_threads_have_the_frames_and_names_that_python_sees(folder, version):
    with parked(version, JITSTACK, "record", "-e", "wall", "--", cwd=folder) as (recorder, traces):
        recorder.communicate(input=run("sleep", 0.5).stdout)
    waits = [sample for sample in support.samples_of(folder, "jitstack.rec") if sample["event"] == "off-cpu"]
    for tid, own in traces.items():
        found = [wait for wait in waits if wait["tid"] == tid and as_a_trace(wait) == own["frames"]]
        assert found and (tid == min(traces) or found[-1]["thread"] == own["name"])


@pytest.mark.parametrize("version", each_version())
def test_each_wait_has_its_kind(folder, version):
    assert_kinds_of_waits(recorded(folder, "-e", "off-cpu", "--", support.python(version), program("waits"), 1), version)


@pytest.mark.parametrize("version", each_version(["3.11", "3.13"]))
def test_code_at_a_reused_address_has_its_own_name_and_line(folder, version):
    assert_churn_is_right(recorded(folder, "-F", 999, "--", support.python(version), program("churn"), 0.5))


@pytest.mark.parametrize("version", each_version(["3.11", "3.13"]))
def test_children_are_followed_and_nothing_changes_for_the_program(folder, version):
    command = [support.python(version), "-W", "always", program("family")]
    alone, done = run(*command), record(folder, "-F", 499, "--", *command)
    assert done.stdout == alone.stdout
    assert re.sub(r"pid=\d+", "", done.stderr).startswith(re.sub(r"pid=\d+", "", alone.stderr))
    by_process = collections.defaultdict(list)
    for sample in support.samples_of(folder, "jitstack.rec"):
        by_process[sample["pid"]] += [name for name in names(sample) if name.startswith("in_")][:1]
    assert sorted(found[0] for found in by_process.values() if len(found) > 30) == [
        "in_fork", "in_fork_of_thread", "in_grandchild", "in_isolated", "in_process"]


def test_a_program_may_enter_a_user_namespace_and_is_still_followed(folder, namespaces):
    script = """import ctypes, time
def after(): time.sleep(0.3)
print(ctypes.CDLL(None).unshare(0x10000000))
after()"""
    assert record(folder, "-e", "wall", "--", support.python(), "-c", script).stdout == "0\n"
    assert weight(sample for sample in support.samples_of(folder, "jitstack.rec") if "after" in names(sample)) > 0.2e9


def test_a_crash_looks_as_it_does_without_the_agent(folder):
    command = [support.python(), "-X", "faulthandler", "-c", "import ctypes; ctypes.string_at(8)"]
    done = record(folder, "--", "sh", "-c", 'ulimit -c 0; "$@"; echo $?', "-", *command)
    assert done.stdout == f"{128 + signal.SIGSEGV}\n" and done.stderr.count("Fatal Python error: Segmentation fault") == 1


@pytest.mark.parametrize("version", each_version(["3.11"], but=["3.13t", "3.14t"]))
def test_the_collector_has_its_share(folder, version):
    own = float(record(folder, "-F", 999, "--", support.python(version), program("garbage"), 0.8).stdout)
    samples = support.samples_of(folder, "jitstack.rec")
    main = [sample for sample in samples if sample["tid"] == sample["pid"]]
    others = [sample for sample in samples if sample["thread"] == "bystander"]
    assert share(main, lambda sample: "[garbage collection]" in names(sample)) == pytest.approx(own, abs=12)
    assert share(others, lambda sample: "[garbage collection]" in names(sample)) < 5


def test_allocations_are_refused_in_one_line(folder):
    done = record(folder, "-e", "all", "--", support.python(), "-c", "import time; time.sleep(0.3)")
    assert done.stderr.count("allocations cannot be sampled") == 1


def test_a_paused_agent_serves_a_later_recorder(folder):
    variables = {"JITAGENT_OPTIONS": "paused", "LD_PRELOAD": support.agent("python")}
    with running(support.python(), program("churn"), 1000, env=os.environ | variables) as process:
        wait_for(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)
        samples = recorded(folder, "-F", 499, "-d", 0.5, "-p", process.pid)
    assert share(samples, python_frames) > 90


@pytest.mark.parametrize("workers", ["sync", case(False, "gthread")])
def test_a_slow_line_in_gunicorn_heads_the_report(folder, workers):
    if not Path("/usr/bin/gunicorn").exists():
        raise support.Missing("Gunicorn is not installed: Debian has it in gunicorn")
    source = Path(shutil.copy(program("shop"), folder))
    headers = run("/usr/bin/python3", "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout.strip()
    run("cc", "-O2", "-shared", "-fPIC", "-DFOR_PYTHON", f"-I{headers}", PROGRAMS / "python/pricing.c",
        "-o", folder / "pricing.so")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = ["/usr/bin/gunicorn", "-w", 2, "-k", workers, "-b", f"fd://{listener.fileno()}", "shop"]
        with running(JITSTACK, "record", "-e", "wall", "--", *server, cwd=folder, pass_fds=[listener.fileno()]) as recorder:
            with Load(listener.getsockname()[1]) as load:
                wait_for(lambda: len(load.answers) > 400)
            os.killpg(recorder.pid, signal.SIGINT)
            recorder.wait(30)
    assert set(load.answers) == {b'{"total": 1000}'}
    line = next(number for number, text in enumerate(source.read_text().splitlines(), 1) if text.endswith("@slow"))
    report = jitstack("report", cwd=folder).stdout
    assert re.search(r"\w+\.py:\d+", report)[0] == f"shop.py:{line}", report
    samples = support.samples_of(folder, "jitstack.rec")
    slow = [names(sample) for sample in samples if "discount" in names(sample) and "wait" not in sample]
    assert share(slow, lambda up: up.index("discount") < up.index("pricing_total") < up.index("application")) == 100
    waits = [sample for sample in samples if sample.get("wait") not in (None, "runnable")]
    assert weight(wait for wait in waits if wait["wait"] == "idle") > 0.8 * weight(waits)


@pytest.mark.parametrize("mode", ["marker", "no-marker", "map"])
def test_a_jit_inside_python_keeps_its_names(folder, mode):
    run("cc", "-O2", "-shared", "-fPIC", TESTS / "minijit/minijit.c", "-o", folder / "minijit.so")
    script = f"""if True:
        import ctypes
        def call_jit():
            ctypes.CDLL("./minijit.so").main(5, (ctypes.c_char_p * 6)(b"", b"200", b"50", b"1", b"{mode}"))
        call_jit()"""
    record(folder, "--", support.python(), "-c", script)
    for own_file in [*folder.glob("jit-*.dump"), *(Path("/tmp") / path.name for path in folder.glob("*/perf-*.map"))]:
        own_file.unlink()
    samples = [sample for sample in support.samples_of(folder) if "call_jit" in names(sample)]
    assert len(samples) > 50 and share(samples, lambda sample: names(sample)[0].startswith("gen")) > 90
