"""A fact ends when its source does: once an agent stops, the names of dead code do not go to the code that follows it."""

import errno
import json
import os
import struct
import subprocess
import time

import pytest
import support
from support import PROGRAMS, convert, jitstack, names, samples_of
from support.hosts import run_round
from support.recorder import control, record, running
from support.synthetic import Dump, Recording

PID = 4000001


def assert_no_stale_names(folder, started, cause):
    """`started` is when the early functions were dead."""
    samples, said = convert(folder)
    early, late = ([frame for sample in samples if (sample["time"] > started) == is_late for frame in sample["frames"]]
                   for is_late in (False, True))
    assert any(frame["name"].startswith("early_") for frame in early) and cause in said
    assert not [frame for frame in late if frame["name"].startswith("early_")]
    assert any(frame["runtime"] == "v8" and frame["kind"] == "stub" for frame in late), "builtins have lost their names"


def size_of_start_up(folder):
    """How much the agent writes before the program begins."""
    support.run(support.node(), *support.node_agent(), "-e", "", cwd=folder,
                env=os.environ | {"JITAGENT_OPTIONS": "dir=bare"})
    return sum(path.stat().st_size for path in folder.glob("bare/*"))


def with_small_cap(folder):
    return os.environ | {"JITAGENT_OPTIONS": f"maxsize={size_of_start_up(folder) + 600_000}"}


def test_no_cap_ends_a_recording(sampling, folder):
    done = record(folder, "-F", 999, "--", support.node(), "--expose-gc", PROGRAMS / "node/generations.js",
                  env=with_small_cap(folder))
    later = [sample for sample in samples_of(folder) if sample["time"] > int(done.stdout)]
    late = {name.split("_")[0] for sample in later for name in names(sample)}
    assert "late" in late and "early" not in late and "the cap" not in done.stderr


def test_after_the_cap(sampling, folder):
    command = [support.node(), "--expose-gc", *support.node_agent(), PROGRAMS / "node/generations.js"]
    done = support.run(*support.perf_record_command("-g"), "-o", "perf.data", "--", *command, cwd=folder,
                       env=with_small_cap(folder))
    assert_no_stale_names(folder, int(done.stdout), "reached the cap")
    assert "maxsize" in json.loads(jitstack("report", "--json", cwd=folder).stdout)["health"]["summary"][-1]


def stop(pid, folder):
    control(pid, "stop")


def fill_disk(pid, folder):
    support.run("prlimit", "--pid", pid, f"--fsize={(folder / f'jit-{pid}.journal').stat().st_size}")


@pytest.mark.parametrize("end, cause", [(stop, "was stopped"), (fill_disk, "could not write (File too large)")])
def test_under_stock_perf(sampling, folder, end, cause):
    command = [support.node(), "--expose-gc", *support.node_agent(), PROGRAMS / "node/generations.js", "wait"]
    with running(*support.perf_record_command("-g"), "-o", "perf.data", "--", *command, cwd=folder,
                 stdin=subprocess.PIPE) as perf:
        end(int(perf.stdout.readline()), folder)
        started = int(perf.communicate()[0])
    assert_no_stale_names(folder, started, cause)


def test_the_end_is_noted_on_a_disk_with_no_room_left(folder):
    script = """mount -t tmpfs -o size=1M none out && "$@" >/dev/null; cp out/*.journal ."""
    (folder / "out").mkdir()
    done = support.run("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh", support.node(),
                       "--expose-gc", *support.node_agent(), PROGRAMS / "node/generations.js", cwd=folder, check=False,
                       env=os.environ | {"JITAGENT_OPTIONS": "dir=out"})
    if "unshare:" in done.stderr or "mount:" in done.stderr:
        raise support.Missing("a file system cannot be mounted here")
    end = json.loads(jitstack("dump", "--json", next(folder.glob("*.journal"))).stdout)["records"][0]
    assert (end["kind"], end["cause"], end["error"]) == ("end", 3, errno.ENOSPC)


def test_a_jvm_keeps_its_stubs_while_it_is_stopped_and_has_all_names_again_when_it_starts(sampling, folder):
    command = [*support.compile_java(folder, support.java(), "Rounds"), support.java_agent(), "Rounds"]
    with running(*support.perf_record_command(*support.STACK_COPIES), "-o", "perf.data", "--", *command, cwd=folder,
                 stdin=subprocess.PIPE) as perf:
        run_round(perf, 5)
        pid = int(next(folder.glob("jit-*.dump")).stem.removeprefix("jit-"))
        control(pid, "stop")
        stopped = time.monotonic_ns()
        run_round(perf, 20)
        restarted = time.monotonic_ns()
        control(pid, "start")
        run_round(perf, 20)
        perf.communicate()
    samples = samples_of(folder)
    during = [frame for each in samples if stopped < each["time"] < restarted for frame in each["frames"]]
    assert {frame.get("file") for frame in during if frame["runtime"] == "jvm"} == {None}
    assert any("Rounds.main" in names(each) for each in samples if each["time"] > restarted)


def exactness(folder, dump_end, *offsets):
    """Of a sample in one function before the dump's last whole record, and of samples at the offsets after it."""
    dump = Dump(PID).load(2, 0, "dead").load(10, 32, "other")
    dump.data += dump_end
    dump.write(folder)
    recording = Recording().map(1, PID).sample(5, PID, 4)
    for time_after, offset in enumerate(offsets, 25):
        recording.sample(time_after, PID, offset)
    samples, said = convert(recording.write(folder))
    assert "improve it most: get the whole of the jitdump" in said
    return [not sample["frames"][0].get("approximate") for sample in samples if names(sample) == ["dead"]]


def test_after_a_damaged_record_no_name_is_exact(folder):
    assert exactness(folder, struct.pack("<IIQ", 0, 1, 20), 4) == [True, False]


def test_another_producers_cut_dump_is_trusted_until_code_turns_out_to_be_missing(folder):
    assert exactness(folder, struct.pack("<IIQ", 0, 400, 20), 4, 400, 4) == [True, True, False]
