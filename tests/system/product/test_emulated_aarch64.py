"""Debian's arm64 runtimes on Debian's arm64 kernel, in qemu-system. The guest records, and both machines read what it made.

`scripts/test-aarch64 --truth` makes the machine and runs these.
"""

import json
import shutil

import pytest
import support
from support import TESTS, emulator, jitstack, run, samples_of
from support.backtraces import backtraces
from support.emulator import RUNTIME_PATHS, SYSROOT

pytestmark = [pytest.mark.full, pytest.mark.parametrize("language", RUNTIME_PATHS)]

PHASES = {"java": "Phases.java", "js": "phases.js", "ruby": "phases.rb", "python": "phases.py"}
# A core of a JVM with its usual reservations would take minutes. With two processors, it would choose G1 by itself.
SMALL_JVM = "export JAVA_TOOL_OPTIONS='-XX:+UseG1GC -Xmx32m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m'"
PAUSED_HOOK = "JITAGENT_OPTIONS=paused RUBYOPT=-r$(jitstack path ruby)"
WAIT_UNTIL_WARM = "until [ -e truth/window.json ]; do sleep 0.1; done; sleep 2"


def judge(what, folder, samples, *options):
    print(f"\n{what}: ", end="")
    support.judge_truth(folder / "truth", samples, "--need", 99, *options)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_on_both_machines(folder, recording):
    samples = samples_of(folder, recording)
    assert samples == read_lines(folder / f"{recording}.jsonl")
    return samples


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_launched_program_has_its_true_stacks(folder, language, sampler):
    emulator.run_script(folder, f"""
        jitstack record -F 499 --sampler {sampler} -o rec -- {emulator.build_truth(language, folder)} 4
        jitstack convert -f jsonl rec >rec.jsonl""")
    judge(f"{language}, launched, {sampler}", folder, read_on_both_machines(folder, "rec"))


def test_so_has_a_running_one_in_a_recording_in_backtraces_and_in_its_core(folder, language):
    emulator.run_script(folder, f"""
        {SMALL_JVM}; ulimit -c unlimited
        {PAUSED_HOOK} {emulator.build_truth(language, folder)} 600 &
        {WAIT_UNTIL_WARM}
        for i in $(seq 20); do jitstack bt -f jsonl -p $! >>live.jsonl; sleep 0.03; done
        jitstack record -F 499 -d 3 -o rec -p $!
        jitstack convert -f jsonl rec >rec.jsonl
        kill -ABRT $!; wait $! || true
        jitstack bt -f jsonl core >core.jsonl""")
    judge(f"{language}, attached", folder, read_on_both_machines(folder, "rec"))
    live, core = read_lines(folder / "live.jsonl"), read_lines(folder / "core.jsonl")
    for name in ("truth", "build"):
        shutil.copytree(folder / name, folder / f"root{folder}" / name)
    for name in ("lib", "usr"):
        (folder / "root" / name).symlink_to(SYSROOT / name)
    assert backtraces("--symfs", folder / "root", folder / "core") == core
    judge(f"{language}, backtraces and a core", folder, live + core, "--least", 21)


def test_so_has_one_that_is_read_from_outside(folder, language):
    emulator.run_script(folder, f"""
        export JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism
        nc -l -p 9229 & # the port of Node's inspector, inside the emulated machine
        {emulator.build_truth(language, folder)} 600 &
        {WAIT_UNTIL_WARM}
        jitstack record -F 499 -d 3 -o rec -p $! 2>said
        kill $!""")
    assert ("is read from outside" in (folder / "said").read_text()) == (language in ("java", "js"))
    judge(f"{language}, from outside", folder, samples_of(folder, "rec"), *["--marked-leaves"] * (language == "java"))


@pytest.mark.parametrize("mode, events, need", [("waits", "wall", 95), ("allocs", "alloc", 90)])
def test_each_line_has_its_waits_and_its_allocations(folder, language, mode, events, need):
    if (language, mode) == ("python", "allocs"):
        pytest.skip("Python's allocations are not sampled")
    source = shutil.copy(TESTS / "phases" / PHASES[language], folder)
    if language == "java":
        run(support.java().resolve().with_name("javac"), *support.QUICK_JAVAC, "-d", folder, source)
    program = f"{RUNTIME_PATHS[language]} {'Phases' if language == 'java' else source}"
    emulator.run_script(folder, f"jitstack record -e {events} -F 499 -o rec -- {program} {mode} 10")
    print(f"\n{language}, {mode}: ", end="")
    support.judge("phases/score.py", samples_of(folder, "rec"), mode, source, "--log", folder / "phases.tsv", "--need", need)
    assert PHASES[language] in jitstack("report", "rec", cwd=folder).stdout


def test_v8s_interpreter_gives_each_allocation_its_line_or_a_mark(folder, language):
    if language != "js":
        pytest.skip("only V8's bytecode handlers spill their offset")
    (folder / "boxing.js").write_text("""const id = (x) => x, held = { number: 1.5 };
        function boxing(i) {
            id(0);
            let value = held.number;
            id(0);
            return { number: 1.5, i };
        }
        for (let i = 0; i < 200000; i++) boxing(i);""")
    emulator.run_script(folder, f"jitstack record -e alloc -F 499 -o rec -- {RUNTIME_PATHS['js']} --jitless boxing.js")
    found = {(sample["type"], frame["line"]) for sample in samples_of(folder, "rec") for frame in sample["frames"]
             if frame["name"] == "boxing" and sample.get("type") in ("number", "Object") and not frame.get("approximate")}
    assert {("Object", 6)} <= found <= {("number", 4), ("number", 6), ("Object", 6)}
