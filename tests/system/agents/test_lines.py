"""The top frame's line is the one that was running."""

import pytest
import support
from support import PROGRAMS, TESTS, case, compile_java, java, node, ruby, run, samples_of, share
from support.recorder import record

pytestmark = pytest.mark.usefixtures("sampling")
PHASES = TESTS / "phases"


def judge_phases(folder, source, command, need, *options):
    record(folder, "-F", 999, "--", *command, "lines", 3)
    support.judge("phases/score.py", samples_of(folder), "lines", source, "--log", folder / "phases.tsv",
                  "--need", need, *options)


@pytest.mark.parametrize("version, flag", [case((version, flag) == (17, "-Xmixed"), version, flag)
                                           for version in (8, 11, 17, 21, 25)
                                           for flag in ("-Xmixed", "-XX:TieredStopAtLevel=1", "-Xint")])
def test_phases_in_java(folder, version, flag):
    run(java(version).resolve().with_name("javac"), "-d", folder, PHASES / "Phases.java")
    # The interpreter spends an eighth of its time on the loop's and the branches' own lines.
    judge_phases(folder, PHASES / "Phases.java", [java(version), flag, "Phases"], 80 if flag == "-Xint" else 90)


@pytest.mark.parametrize("version", [case(version == 24, version) for version in (18, 20, 22, 24, 26)])
def test_phases_in_javascript(folder, version):
    judge_phases(folder, PHASES / "phases.js", [node(version), PHASES / "phases.js"], 90)


@pytest.mark.parametrize("version, jit", [
    case((version, jit) in (("3.1", "--disable-yjit"), ("4.0", "--yjit")), version, jit)
    for version in ("3.1", "3.3", "3.4", "4.0") for jit in ("--disable-yjit", "--yjit")])
def test_phases_in_ruby(folder, version, jit):
    # The interpreter spends a quarter of its time on the loop's and the branches' own lines, and 0.7% just after a jump,
    # where it has the line before the target.
    bounds = [90] if jit == "--yjit" else [65, "--impossible", 2]
    judge_phases(folder, PHASES / "phases.rb", [ruby(version), jit, PHASES / "phases.rb"], *bounds)


@pytest.mark.parametrize("version", [case(version == 17, version) for version in (8, 11, 17, 21, 25)])
def test_a_loops_time_does_not_go_to_a_call_that_c2_inlined_late(folder, version):
    record(folder, "-F", 999, "--", *compile_java(folder, java(version), "Boxing"), "-Xbatch", "-XX:+UseG1GC", "Boxing")
    lines = (PROGRAMS / "java/Boxing.java").read_text().splitlines()
    frames = [frame for sample in samples_of(folder) for frame in sample["frames"]
              if frame["name"] == "Boxing.fill" and frame.get("tier") == "c2"]
    assert share(frames, lambda frame: "the loop" in lines[frame["line"] - 1]) > 97
