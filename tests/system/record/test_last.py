"""`jitstack record --last`: only the latest stretch is kept, and it reads like any recording."""

import contextlib
import re
import subprocess
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, case, convert, jitstack, names, run, samples_of, share
from support.recorder import children_of, compile_c, cpu_time, judge_part_of_run, record, running, truth_program, wait_for

pytestmark = pytest.mark.usefixtures("sampling")


def parts_of(folder):
    return sorted((folder / "jitstack.rec").glob("part-*"))


def seconds_of(samples):
    return (samples[-1]["time"] - samples[0]["time"]) / 1e9


@pytest.mark.parametrize("language, sampler", [
    case((language == "js") == (sampler == "timer"), language, sampler)
    for language in ("java", "js", "ruby") for sampler in ("perf", "timer")])
def test_code_from_before_the_kept_stretch_has_its_names(folder, language, sampler):
    record(folder, "--last", "2s", "-F", 499, "--sampler", sampler, "--", *truth_program(language, folder), 6)
    samples, said = convert(folder)
    assert "warning" not in said and 2 <= seconds_of(samples) < 5 and not parts_of(folder)[0].name.endswith("01")
    judge_part_of_run(folder, samples)
    assert sum(len(samples_of(folder, part)) for part in parts_of(folder)) == len(samples)


def test_it_reads_while_it_is_written_and_after_a_crash(folder):
    with running(JITSTACK, "record", "--last", 1, "--", *truth_program("js", folder), 60, cwd=folder) as recorder:
        wait_for(lambda: parts_of(folder) and not parts_of(folder)[0].name.endswith("01"))
        [node] = children_of(recorder.pid)
        for _ in range(5):
            assert "truth_" in jitstack("report", cwd=folder).stdout
            time.sleep(0.3)
        recorder.kill()
        recorder.wait()
    samples = [sample for sample in samples_of(folder) if sample["tid"] == node]
    assert share(samples, lambda sample: "truth_main" in names(sample)) > 90
    jitstack("inject", "-i", "jitstack.rec", "-o", "injected.data", cwd=folder)
    assert share(support.perf_script_samples(folder, "injected.data"), lambda s: "truth_main" in names(s)) > 50
    assert support.perf_script_samples(folder, parts_of(folder)[0] / "perf.data")


def test_a_wait_that_began_before_the_kept_stretch_has_its_stack(folder):
    program = "def doze = sleep(5)\ndoze"
    record(folder, "--last", 1, "-e", "wall", "--", support.ruby(), "-e", program)
    assert sum(s["weight"] for s in samples_of(folder) if s["event"] == "off-cpu" and "Object#doze" in names(s)) > 1e9


def test_a_part_stays_while_a_reader_has_it(folder):
    with running(JITSTACK, "record", "--last", 1, "--", compile_c(folder, "spin"), 60, cwd=folder):
        first = wait_for(lambda: parts_of(folder))[0]
        with running("flock", "--shared", first, "sleep", 60):
            wait_for(lambda: len(found := parts_of(folder)) > 1 and found[1].name > "part-00000002")
            assert samples_of(folder, first) and samples_of(folder)[0]["time"] > samples_of(folder, first)[-1]["time"]
        wait_for(lambda: not first.exists())


@pytest.mark.parametrize("arguments", [["soon"], ["0"], ["5x"], ["m"], ["1m", "--keep-stacks"]])
def test_bad_usage(folder, arguments):
    assert run(JITSTACK, "record", "--last", *arguments, "true", cwd=folder, check=False).returncode == 2


def test_the_objects_of_the_kept_stretch_are_live_by_what_later_parts_say(folder):
    script = """const kept = [], nap = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
        const fill = () => Array.from({length: 20000}, () => new Array(100).fill(0));
        function early() { kept.push(fill()); }
        function leak() { kept.push(fill()); }
        function passing() { kept.push(fill()); }
        early(); gc(); gc(); nap(10000);
        leak(); passing(); gc(); gc(); nap(1500);
        kept.pop(); gc(); gc(); nap(1500);"""
    record(folder, "--last", 8, "-e", "all", "--", support.node(), "--expose-gc", "-e", script)
    samples = samples_of(folder)

    def megabytes(event, function):
        return sum(s["weight"] for s in samples if s["event"] == event and function in names(s)) / 1e6

    assert megabytes("alloc", "passing") > 8 and 8 < megabytes("live", "leak") < 32
    assert megabytes("live", "early") == 0 and megabytes("live", "passing") < 1


def test_copies_of_programs_and_perf_maps_go_with_the_last_part_that_needs_them(folder):
    recording, spin = folder / "jitstack.rec", compile_c(folder, "spin")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", spin).stdout)[1]
    copy = recording / f"files/.build-id/{build_id[:2]}/{build_id[2:]}/elf"
    script = """LD_PRELOAD= "$1" --perf-basic-prof --logfile=/dev/null -e "setTimeout(Date, 300)"
        "$0" 0.2; read go; "$0" 0.2; read go"""
    with running(JITSTACK, "record", "--last", 2, "--", "sh", "-c", script, spin, support.node(), cwd=folder,
                 stdin=subprocess.PIPE) as recorder:
        wait_for(copy.exists)
        [perf_map] = wait_for(lambda: list(recording.glob("perf-*.map")))
        Path("/tmp", perf_map.name).unlink()
        wait_for(lambda: not copy.exists() and not perf_map.exists())
        assert "spin" not in {sample["thread"] for sample in samples_of(folder)}
        print(file=recorder.stdin, flush=True)
        wait_for(copy.exists)
        spin.unlink()
        recorder.communicate("\n")
    assert share([s for s in samples_of(folder) if s["thread"] == "spin"], lambda s: "main" in names(s)) > 80


def turnover(folder, language):
    """A program that compiles and drops code as fast as it can."""
    if language == "java":
        return [*support.compile_java(folder, support.java(), "Turnover"), "-XX:+UseSerialGC", "Turnover"]
    if language == "js":
        return [support.node(), "--expose-gc", PROGRAMS / "node/turnover.js"]
    if language == "python":
        return [support.python(), PROGRAMS / "python/turnover.py"]
    return [support.ruby("3.4"), "--yjit", "--yjit-code-gc", "--yjit-exec-mem-size=1", PROGRAMS / "ruby/turnover.rb"]


def numbers_of_made_functions(samples):
    """Each runs only until the next is made, so a dead function's name is out of order."""
    found = (re.search(r"made_(\d+)", " ".join(names(sample))) for sample in samples if sample["event"] == "cpu-clock")
    return [int(match[1]) for match in found if match]


@contextlib.contextmanager
def recording_turnover(folder, language, is_attached):
    """Yields once the first few parts are gone. Afterwards the program runs its oldest function, and ends."""
    record = [JITSTACK, "record", "--last", 3, "-e", "wall", "-F", 499]
    with contextlib.ExitStack() as stack:
        command = [*([] if is_attached else [*record, "--"]), *turnover(folder, language)]
        program = recorder = stack.enter_context(running(*command, cwd=folder, stdin=subprocess.PIPE))
        if is_attached:
            wait_for(lambda: cpu_time(program.pid) > 5e8)
            recorder = stack.enter_context(running(*record, "-p", program.pid, cwd=folder))
        wait_for(lambda: parts_of(folder) and parts_of(folder)[-1].name > "part-00000008", 120)
        yield
        program.communicate("\n")
        assert recorder.wait(60) == 0


@pytest.mark.parametrize("language, is_attached", [
    case(language == "js" and not is_attached, language, is_attached)
    for language in ("java", "js", "ruby", "python") for is_attached in (False, True)])
def test_dead_code_gives_its_room_back_and_old_code_keeps_its_names(folder, language, is_attached):
    def agents_files():
        """Their size, and the room that they take."""
        files = [path.stat() for path in (folder / "jitstack.rec/agents").glob("jit-*")]
        return max((each.st_size, 512 * each.st_blocks) for each in files) if files else (0, 0)

    with recording_turnover(folder, language, is_attached):
        wait_for(lambda: (sizes := agents_files())[1] < sizes[0] / 2, 120)
    samples = samples_of(folder)
    numbers = numbers_of_made_functions(samples)
    assert len(numbers) > 20 and numbers == sorted(numbers)
    managed = [frame for sample in samples for frame in sample["frames"] if frame["runtime"] not in ("native", "kernel")]
    assert share(managed, lambda frame: frame["name"] != "[unknown]") > 99.8
    veteran = [frame for frame in managed if frame["name"].endswith("veteran")]
    assert len(veteran) > 50 and share(veteran, lambda frame: "line" in frame) > 95


@pytest.mark.full
@pytest.mark.parametrize("version", [18, 20, 22, 24, 26])
def test_bytecode_that_v8_has_freed_is_forgotten_and_the_rest_is_not(folder, version):
    def journal_room():
        return 512 * next(folder.glob("jitstack.rec/agents/*.journal")).stat().st_blocks

    with running(JITSTACK, "record", "--last", 3, "-F", 499, "--", support.node(version), "--expose-gc", "--jitless",
                 "--no-flush-bytecode", "--no-compilation-cache", PROGRAMS / "node/dying_bytecode.js",
                 cwd=folder, stdin=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        full = journal_room()
        wait_for(lambda: journal_room() < full / 3, 40)
        recorder.communicate("\n")
    assert share([frame for sample in samples_of(folder) for frame in sample["frames"] if frame["runtime"] == "v8"],
                 lambda frame: frame["name"] != "[unknown]") > 99.8
    assert sum("veteran" in names(sample) for sample in samples_of(folder)) > 50
