"""Exact Java stacks, on every supported JDK."""

import json
import re

import pytest
from support import (LARGEST_COPIES, STACK_COPIES, build_truth, case, compile_java, java, java_agent, javac_job, jitstack,
                     judge_truth, names, record, samples_of, share)

pytestmark = pytest.mark.usefixtures("sampling")
JDKS = [8, 11, 17, 21, 25]
FLAGS = ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:+PreserveFramePointer", "-XX:ReservedCodeCacheSize=6m",
         "-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"]
USUAL = {(8, "-Xint"), (8, "-XX:ReservedCodeCacheSize=6m"), (17, "-XX:TieredStopAtLevel=1"), (17, "-XX:+UseShenandoahGC"),
         (25, "-XX:+UseZGC"), (25, "-XX:+PreserveFramePointer")}


def each_jdk(versions=JDKS):
    return pytest.mark.parametrize("version", [case(version in (8, 17, 25), version) for version in versions])


def judge_stack_copies(folder, version, seed, flags):
    program = build_truth("java", folder / "truth", java(version), seed)
    done = record(folder, [java(version), java_agent(), *flags, *program, 3], *STACK_COPIES, check=False)
    if re.search("Unrecognized VM option|not supported", done.stdout + done.stderr):
        pytest.skip(f"this JDK {version} has no {flags[-1]}")
    assert done.returncode == 0 and "jitagent" not in done.stderr
    judge_truth(folder / "truth", samples_of(folder))


@pytest.mark.parametrize("version, seed", [case(v in (8, 17, 25) and s == 1, v, s) for v in JDKS for s in (1, 2, 3)])
def test_truth_with_no_flags(folder, version, seed):
    judge_stack_copies(folder, version, seed, [])


@pytest.mark.parametrize("version, flag", [case((v, flag) in USUAL, v, flag) for v in JDKS for flag in FLAGS])
def test_truth_with_each_flag(folder, version, flag):
    judge_stack_copies(folder, version, 4, ["-XX:+UnlockExperimentalVMOptions", flag])


@pytest.mark.parametrize("seed", [case(seed == 1, seed) for seed in (1, 2, 3)])
def test_truth_from_the_kernels_callchains(folder, seed):
    program = build_truth("java", folder / "truth", java(), seed, "-O2 -g -fno-omit-frame-pointer")
    early_compiling = ["-XX:Tier3BackEdgeThreshold=2000"]  # so that the warm-up is over in time on a slow machine too
    record(folder, [java(), java_agent(), "-XX:+PreserveFramePointer", *early_compiling, *program, 6])
    samples = samples_of(folder)
    judge_truth(folder / "truth", samples, "--skip", 3, "--need", 95)
    assert any(frame["name"] == "Interpreter" for sample in samples for frame in sample["frames"])


def stable(name):
    """A method's name without the parts that differ between runs."""
    return re.sub(r"(?<=\$\$Lambda)\$\d+|/(0x)?[0-9a-f]+", "", name)


@each_jdk()
def test_stacks_agree_with_throwable(folder, version):
    command = [*compile_java(folder, java(version), "Traces"), "-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames"]
    printed = record(folder, [*command, java_agent(), "Traces", 3], *STACK_COPIES).stdout
    known = {}
    for line in printed.splitlines():
        thread, _, *callers = (stable(re.sub(r":(-\d+|1\d{6})$", ":0", word)) for word in line.split())
        known[tuple(callers)] = thread

    def callers(sample):
        frames = [frame for frame in sample["frames"] if frame["runtime"] == "jvm" and frame["kind"] != "stub"]
        return tuple(f"{frame['name']}:{frame.get('line', 0)}" for frame in frames[2:])

    burning = [sample for sample in samples_of(folder) if names(sample)[:2] == ["Traces.burn", "Traces.spin"]]
    wrong = [callers(sample) for sample in burning if callers(sample) not in known or sample["end"] != "root"]
    assert len(wrong) <= len(burning) / 200, wrong[0]
    assert {known.get(callers(sample)) for sample in burning} >= set(known.values()) and len(set(known.values())) == 8


@each_jdk()
def test_unloaded_classes_do_not_lend_their_names(folder, version):
    command = [*compile_java(folder, java(version), "Unloading"), "-XX:ReservedCodeCacheSize=6m"]
    record(folder, [*command, java_agent(), "Unloading", 3], *STACK_COPIES)
    journal = json.loads(jitstack("dump", "--json", next(folder.glob("*.journal"))).stdout)["records"]
    assert any(entry["kind"] == "unload" for entry in journal)
    owners, ends = {}, []
    for sample in samples_of(folder):
        for name in filter(re.compile(r"Unloading\$(Left|Right)\.").match, names(sample)):
            owners.setdefault(sample["tid"], set()).add(name.split(".")[0])
            ends.append(sample["end"])
    assert share(ends, lambda end: end == "root") > 99
    assert len(owners) > 20 and all(len(classes) == 1 for tid, classes in owners.items() if tid != min(owners))


@each_jdk([21, 25])
def test_the_gap_in_a_virtual_threads_stack_is_marked(folder, version):
    record(folder, [*compile_java(folder, java(version), "Virtual"), java_agent(), "Virtual", 2], *STACK_COPIES)
    working = [sample for sample in samples_of(folder) if names(sample)[:2] == ["Virtual.work", "Virtual.descend"]]

    def is_whole_or_marked(sample):
        stack = names(sample)
        gap = "[virtual thread's older frames]"
        marked = gap in stack and stack[stack.index(gap) + 1] == "jdk.internal.vm.Continuation.run"
        return sample["end"] == "root" and (marked or stack.count("Virtual.descend") == 201)

    assert share(working, is_whole_or_marked) > 99 and any(len(sample["frames"]) < 200 for sample in working)


def test_javac(folder):
    javac = [java().resolve().with_name("javac"), f"-J{java_agent()}", *javac_job(folder)]
    record(folder, javac, *LARGEST_COPIES, rate=299)
    in_java = [sample for sample in samples_of(folder) if any(f["runtime"] in ("jvm", "jit") for f in sample["frames"])]
    frames = [frame for sample in in_java for frame in sample["frames"] if frame["runtime"] in ("jvm", "jit")]
    assert share(in_java, lambda sample: sample["end"] in ("root", "truncated")) >= 99
    assert share(frames, lambda frame: frame["name"] not in ("[unknown]", "Interpreter")) >= 99
