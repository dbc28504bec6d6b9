"""`jitstack bt` and the debuggers, on Pythons that have no agent."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import support
from support import jitstack, names, run
from support.backtraces import allow_cores, backtraces, require_cores
from support.cpython import as_a_trace, each_version, parked, program
from support.debuggers import gdb, lldb
from support.recorder import running, truth_program, wait_until_warm


def assert_pythons_own_view(threads, traces, pid):
    assert {thread["tid"] for thread in threads} == set(traces)
    for thread in threads:
        own = traces[thread["tid"]]
        assert as_a_trace(thread)[-len(own["frames"]):] == own["frames"] and thread["end"] == "root"
        assert thread["tid"] == pid or thread["thread"] == own["name"]
        # Whatever C has called stands right inside the interpreter's call for it.
        for name in ("<lambda>", "long", "items", "park"):
            assert any(each.endswith(name) for each in names(thread))
        outermost = max(i for i, frame in enumerate(thread["frames"]) if frame["runtime"] == "python")
        assert "_PyEval_EvalFrameDefault" in names(thread)[outermost + 1:]


def crash(folder, version):
    require_cores()
    done = run(support.python(version), program("traces"), "crash", cwd=folder, check=False, preexec_fn=allow_cores)
    return next(folder.glob("core*")), {int(tid): thread for tid, thread in json.loads(done.stdout).items()}


@pytest.mark.parametrize("version", each_version())
def test_a_live_process_has_the_frames_that_python_sees(version):
    with parked(version) as (process, traces):
        assert_pythons_own_view(backtraces("-p", process.pid), traces, process.pid)


@pytest.mark.parametrize("version", each_version(["3.11"]))
def test_a_core_has_the_frames_that_python_saw(folder, version):
    core, traces = crash(folder, version)
    threads = backtraces(core)
    assert_pythons_own_view(threads, traces, min(traces))
    assert as_a_trace(threads[0])[0][0] == "string_at" and "ffi_call" in names(threads[0])


@pytest.mark.parametrize("version", each_version())
def test_a_busy_process_has_its_c_frames_in_place(folder, version):
    with running(*truth_program("python", folder, support.python(version)), 1000) as process:
        wait_until_warm(folder, 0)
        threads = [thread for _ in range(8) for thread in backtraces("-p", process.pid)]
    support.judge_truth(folder / "truth", threads * 4, "--need", 100)


def test_an_unknown_version_gets_native_frames_and_one_line(folder):
    original = support.python("3.11").resolve()
    version = int(run(original, "-c", "import sys; print(sys.hexversion)").stdout)
    contents = original.read_bytes().replace(version.to_bytes(8, "little"), (0x036300f0).to_bytes(8, "little"))
    future = Path(shutil.copy(original, folder))
    future.write_bytes(contents)
    with running(future, "-c", "print(flush=True); input()", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        done = jitstack("bt", "-p", process.pid)
    assert "_PyEval_EvalFrameDefault" in done.stdout and "<module>" not in done.stdout
    assert done.stderr.count("warning") == 1 and "Python 3.99 is not among the known versions" in done.stderr
    done = jitstack("record", "--", future, "-c", "print(sum(range(3_000_000)))", cwd=folder)
    assert done.stderr.count("Python 3.99 is not among the known versions") == 1 and done.stdout == "4499998500000\n"


def places(text):
    return [[name, int(line)] for name, line in re.findall(r"(?m)^[ *]*#\d+ .*?(\S+)(?: \(\))? at \S*\.py:(\d+)", text)]


@pytest.mark.parametrize("version", each_version(["3.11"]))
def test_the_debuggers_show_the_same_frames(folder, version):
    core, _ = crash(folder, version)
    wanted = [[name, line] for name, _, line in as_a_trace(backtraces(core)[0])]
    in_gdb, = gdb(folder, ["bt"], support.python(version), core)
    in_lldb, = lldb(folder, ["jitbt"], support.python(version), "-c", core)
    assert places(in_gdb) == wanted == places(in_lldb)
    assert "_PyEval_EvalFrameDefault" in in_gdb and "_PyEval_EvalFrameDefault" in in_lldb
