"""`jitstack record --last`: only the latest stretch is kept, and it reads like any recording."""

import time

import pytest
import support
from support import JITSTACK, case, convert, jitstack, names, run, samples_of, share
from support.recorder import children_of, compile_c, judge_part_of_run, record, running, truth_program, wait_for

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


@pytest.mark.parametrize("arguments", [["soon"], ["0"], ["5x"], ["m"], ["1m", "--keep-stacks"], ["1m", "-e", "live"]])
def test_bad_usage(folder, arguments):
    assert run(JITSTACK, "record", "--last", *arguments, "true", cwd=folder, check=False).returncode == 2


def test_ended_processes_and_dead_code_leave_nothing_behind(folder):
    script = """for (let i = 0, end = Date.now() + 60000; Date.now() < end; i++) {
        const made = (0, eval)(`(function made_${i}(n) { let s = ${i}; while (n--) s = s * 31 + n | 0; return s; })`);
        for (let j = 0; j < 200; j++) made(5000);
        if (i % 50 == 49) gc();
    }"""
    shell = 'for i in 1 2 3; do "$0" -e 1; done; exec "$0" --expose-gc -e "$1"'
    agents = folder / "jitstack.rec/agents"

    def has_holes():
        dumps = [path.stat() for path in agents.glob("*.dump")]
        return len(dumps) == 1 and dumps[0].st_size - 512 * dumps[0].st_blocks > 20000

    with running(JITSTACK, "record", "--last", 2, "--", "sh", "-c", shell, support.node(), script, cwd=folder):
        wait_for(lambda: len(parts_of(folder)) > 2 and has_holes(), 60)
        samples, said = convert(folder)
    assert "100.0% of JIT frames named" in said and share(samples, lambda s: any("made_" in name for name in names(s))) > 5
