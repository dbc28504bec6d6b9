"""Every way of recording, judged on minijit."""

import os
import shlex
import signal
import subprocess
import sys
import time

import pytest
from support import (JITSTACK, STACK_COPIES, TESTS, convert, jitstack, judge_minijit, names, perf_record_command, record,
                     remove_perf_maps, run, samples_of, share)

QUIRKS = ["version_2", "long_header", "v8_style", "same_file_marker", "repeated_index", "empty_loads",
          "unknown_record", "cut_tail"]


@pytest.mark.parametrize("mode", ["plain", "move", "fork", "kill", "no-marker"])
def test_each_mode(folder, minijit, mode):
    record(folder, [minijit, 200, 50, 0.4, mode], rate=2000, check=mode != "kill")
    samples = samples_of(folder)
    judge_minijit(folder, samples)
    assert [sample["time"] for sample in samples] == sorted(sample["time"] for sample in samples)
    assert len({sample["pid"] for sample in samples}) == (2 if mode == "fork" else 1)


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirk_changes_nothing_and_the_linter_finds_it(recording, quirk):
    clean = samples_of(recording)
    dump = next(recording.glob("jit-*.dump"))
    assert jitstack("dump", "--check", dump).stdout.endswith("departures=0\n")
    run(sys.executable, TESTS / "minijit/quirks.py", quirk, dump)
    assert samples_of(recording) == clean
    judge_minijit(recording, clean)
    check = jitstack("dump", "--check", dump, check=False)
    assert check.returncode == 1 and "offset=" in check.stdout and "perf=" in check.stdout


@pytest.mark.parametrize("options", ["-g -z", "-g --threads", "-g --threads -z", "-g --buildid-mmap",
                                     "-g -d --phys-data --sample-cpu --sample-identifier -W -I --user-regs",
                                     " ".join(STACK_COPIES)])
def test_each_option_of_perf(folder, minijit, options):
    if "--phys-data" in options and os.geteuid():
        options = options.replace("--phys-data", "")
    record(folder, [minijit, 200, 50, 0.4], *options.split(), rate=2000)
    judge_minijit(folder, samples_of(folder))


def test_a_second_processor_changes_no_result(folder, minijit):
    """It unpacks the records. A cut file ends them early, and so does a reader that has had enough."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is only one processor")
    record(folder, [minijit, 200, 50, 0.4], *STACK_COPIES, rate=4000)
    whole = (folder / "perf.data").read_bytes()
    (folder / "cut.data").write_bytes(whole[:len(whole) * 2 // 3])
    for name in ("perf.data", "cut.data"):
        command = [JITSTACK, "convert", "-f", "script", name]
        both, one = run(*command, cwd=folder), run("taskset", "-c", min(os.sched_getaffinity(0)), *command, cwd=folder)
        assert (both.stdout, both.stderr) == (one.stdout, one.stderr) and both.stdout.count("cpu-clock") > 300
    assert "No space left" in jitstack("convert", "-f", "script", "-o", "/dev/full", cwd=folder, check=False).stderr


@pytest.mark.parametrize("event", ["task-clock", "{cpu-clock,page-faults}:S"])
def test_other_events(folder, minijit, event):
    run("perf", "record", "-qN", "-k1", "-g", "-F2000", "-e", event, "-o", "perf.data", minijit, 200, 50, 0.4, cwd=folder)
    judge_minijit(folder, samples_of(folder))


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_pipe_straight_from_perf(folder, minijit, options):
    perf = [str(word) for word in perf_record_command("-g", *options, "-o", "-", minijit, 200, 50, 0.4, rate=2000)]
    run("sh", "-c", f"{shlex.join(perf)} | {shlex.quote(str(JITSTACK))} convert -o out.jsonl -", cwd=folder)
    run(sys.executable, TESTS / "minijit/score.py", "phases.json", input=(folder / "out.jsonl").read_text(), cwd=folder)


def test_a_file_through_a_pipe(recording):
    piped = jitstack("convert", "-", input=(recording / "perf.data").read_bytes(), text=False, cwd=recording).stdout
    assert piped.decode() == jitstack("convert", cwd=recording).stdout != ""


def test_without_callchains_each_sample_has_its_top_frame(folder, minijit):
    record(folder, [minijit, 200, 50, 0.2], "--sample-cpu")
    samples, said = convert(folder)
    assert all(sum(frame["kind"] != "inlined" for frame in sample["frames"]) == 1 for sample in samples)
    assert "record stacks" in said
    assert share(samples, lambda sample: names(sample)[0].startswith(("gen1_", "gen2_"))) > 80


def test_without_the_monotonic_clock_reused_addresses_are_approximate(folder, minijit):
    record(folder, [minijit, 200, 50, 0.4], clock=False)
    samples, said = convert(folder)
    leaves = [sample["frames"][0] for sample in samples if names(sample)[0].startswith(("gen1_", "gen2_"))]
    assert "-k 1" in said and all(leaf["approximate"] for leaf in leaves)
    assert 40 < share(leaves, lambda leaf: leaf["name"].startswith("gen1")) < 60
    assert leaves[0]["name"].startswith("gen1") and leaves[-1]["name"].startswith("gen2")


def test_a_perf_map_with_reused_addresses_is_approximate(folder, minijit):
    record(folder, [minijit, 200, 50, 0.2, "map"])
    samples, said = convert(folder)
    remove_perf_maps(samples)
    touched = [sample for sample in samples if any(frame.get("approximate") for frame in sample["frames"])]
    assert len(touched) == sum(any(name.startswith("gen2") for name in names(sample)) for sample in samples) > 100
    assert f"{len(touched)} samples (" in said


@pytest.mark.parametrize("options", [["-g"], ["-g", "-z"]])
def test_a_recording_whose_perf_was_killed(folder, minijit, options):
    command = perf_record_command(*options, "-m", 4, "-o", "perf.data", minijit, 200, 50, 4, rate=2000)
    with subprocess.Popen([str(word) for word in command], cwd=folder, start_new_session=True) as perf:
        while perf.poll() is None and not (folder / "phases.json").exists():
            time.sleep(0.05)
        os.killpg(perf.pid, signal.SIGKILL)
    samples, said = convert(folder)
    judge_minijit(folder, samples)
    assert "perf did not finish" in said


@pytest.mark.parametrize("mode", ["plain", "no-marker"])
def test_a_pid_namespace_whose_process_is_gone(folder, minijit, namespaces, mode):
    record(folder, [*namespaces, minijit, 200, 50, 0.6, mode], rate=2000)
    assert (folder / "jit-1.dump").exists()
    judge_minijit(folder, samples_of(folder))
