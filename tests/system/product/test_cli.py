"""The command line: help, exit statuses, bad input, and outputs that are never half written."""

import os
import pty
import re
import signal
import subprocess
import time

import pytest
from support import JITSTACK, agent, convert, jitstack, node, run
from support.synthetic import Dump, Recording

COMMANDS = re.findall(r"^  ([a-z]+)  +[a-z]", jitstack("--help").stdout, re.M)


@pytest.fixture
def small(folder):
    recording = Recording().map(1, 7).lost(2, 5)
    for moment in range(10, 110):
        recording.sample(moment, 7, 4)
    Dump(7).load(2, 0, "hot").write(folder)
    return recording.write(folder)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(command):
    text = jitstack(command, "--help").stdout
    assert text.startswith(f"Usage: jitstack {command}") and "Example" in text


def test_version_and_agent_path():
    assert re.fullmatch(r"jitstack \d+\.\d+\.\d+\n", jitstack("--version").stdout)
    assert os.path.isabs(agent("jvm")) and os.path.isfile(agent("jvm"))


@pytest.mark.parametrize("arguments", ["", "frobnicate", "convert --frob", "convert -f", "convert -f png", "convert a b",
                                       "path", "path cobol", "dump", "perfmap", "inject stray", "annotate", "diff a",
                                       "diff - -", "diff -o x.png a b", "diff --fail-above x a b", "report --time 3",
                                       "report --time 3-1", "report --include (", "report --split file", "report -n x"])
def test_bad_usage_has_status_2(arguments):
    done = jitstack(*arguments.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "") and "--help" in done.stderr


@pytest.mark.parametrize("size, cause", [(None, "No such file"), (0, "empty"), (5, "cut inside its header"),
                                         (60, "cut inside its header"), (150, "cut inside its header")])
def test_an_unusable_input_is_refused_and_the_old_output_stays(small, size, cause):
    if size is not None:
        (small / "bad.data").write_bytes((small / "perf.data").read_bytes()[:size])
    (small / "out").write_text("precious")
    for command in (["convert", "bad.data"], ["inject", "-i", "bad.data"]):
        done = jitstack(*command, "-o", "out", cwd=small, check=False)
        assert done.returncode == 1 and "bad.data" in done.stderr and cause in done.stderr
        assert [path.read_text() for path in small.glob("out*")] == ["precious"]


@pytest.mark.parametrize("command", [["convert"], ["report"], ["annotate", "main"]])
def test_with_no_input_at_hand_both_defaults_are_named(folder, command):
    done = jitstack(*command, cwd=folder, check=False)
    assert done.returncode == 1 and "neither jitstack.rec nor perf.data" in done.stderr


def test_the_next_step_after_recording_can_be_pasted(folder):
    busy = [node(), "-e", "for (let i = 0; i < 1e8; i++);"]
    said = jitstack("record", "-o", "my $run", "--", *busy, cwd=folder).stderr
    step = re.search("`jitstack (report.*?)`", said)[1]
    assert run("sh", "-c", f'"$0" {step}', JITSTACK, cwd=folder).stdout.startswith("my $run: ")


def test_a_foreign_input_is_named_for_what_it_is(small):
    (small / "notes.txt").write_text("some text that is long enough to be a header\n" * 5)
    for name, cause in [("notes.txt", "not a perf.data file"), ("jit-7.dump", "but a jitdump"), ("/usr", "no perf.data")]:
        done = jitstack("convert", name, cwd=small, check=False)
        assert done.returncode == 1 and name in done.stderr and cause in done.stderr


@pytest.mark.parametrize("tail", [b"", b"\xff" * 1000, bytes(1000)])
def test_a_damaged_tail_gives_what_came_before(small, tail):
    data = small / "perf.data"
    data.write_bytes(data.read_bytes()[:-1000] + tail)
    samples, said = convert(small)
    assert 80 <= len(samples) < 100 and "warning: perf.data" in said


def test_the_health_summary_counts_samples_losses_and_names(small):
    assert "100 samples, 5 lost events, 100.0% of frames named" in convert(small)[1]
    (small / "jit-7.dump").unlink()
    said = convert(small)[1]
    assert "0.0% of frames named" in said and "to improve it most: name the generated code" in said


def test_the_format_follows_the_extension(small):
    for name, start in [("a.svg", "<?xml"), ("a.jsonl", '{"pid"'), ("a.txt", "hot 100")]:
        jitstack("convert", "-o", name, cwd=small)
        assert (small / name).read_text().startswith(start)


def test_the_input_is_never_the_output(small):
    before = (small / "perf.data").read_bytes()
    for command in (["convert"], ["inject", "-i", "perf.data"]):
        assert "this is the input" in jitstack(*command, "-o", "./perf.data", cwd=small, check=False).stderr
    assert (small / "perf.data").read_bytes() == before


def test_a_full_disk_is_an_error(small):
    done = jitstack("convert", "-o", "/dev/full", cwd=small, check=False)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize("command", [["path", "node"], ["doctor"]])
def test_a_short_answer_that_cannot_be_written_is_an_error(command):
    with open("/dev/full", "w") as full:
        done = jitstack(*command, capture_output=False, stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1 and "No space left" in done.stderr


def test_one_of_a_thing_is_singular(folder):
    Dump(7).load(2, 0, "hot").write(folder)
    Recording().map(1, 7).sample(10, 7, 4).write(folder)
    jitstack("diff", "-o", "diff.svg", ".", ".", cwd=folder)
    for graph in (jitstack("convert", "-f", "svg", cwd=folder).stdout, (folder / "diff.svg").read_text()):
        assert "hot (1 sample, 100.00%" in graph
    said = jitstack("inject", "-v", "-i", "perf.data", "-o", "out", cwd=folder).stderr
    assert "with 1 entry\n" in said and "1 sampled function to 1 ELF file in" in said


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    folder, recording = tmp_path_factory.mktemp("long"), Recording().map(1, 7)
    recording.records += (Recording().sample(0, 7, *range(1, 4000)).add(68, b"").records) * 8000
    yield recording.write(folder)
    (folder / "perf.data").unlink()


@pytest.mark.parametrize("command", [["convert", "-f", "script"], ["inject", "-i", "perf.data"]])
def test_an_interrupted_run_leaves_nothing_behind(long_recording, command):
    with subprocess.Popen([JITSTACK, *command, "-o", "out"], cwd=long_recording, stderr=subprocess.DEVNULL) as child:
        while not list(long_recording.glob("out*")):
            time.sleep(0.001)
        child.terminate()
    assert child.returncode == -signal.SIGTERM and not list(long_recording.glob("out*"))


def test_long_work_shows_progress_on_a_terminal(long_recording):
    ours, theirs = pty.openpty()
    command = [JITSTACK, "convert", "-f", "script"]
    with subprocess.Popen(command, cwd=long_recording, stdout=subprocess.PIPE, stderr=theirs) as child:
        child.stdout.read(1)
        time.sleep(0.7)  # it is held up by the full pipe for longer than it stays quiet
        for _ in range(64):
            child.stdout.read(1 << 20)
        child.kill()
    os.close(theirs)
    assert re.search(rb"jitstack: reading, \d+%", os.read(ours, 4096))
    os.close(ours)
