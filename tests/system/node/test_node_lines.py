"""Top lines in the interpreter and in Maglev's code, for which V8 keeps no usable table, and stacks in the deoptimizer."""

from collections import Counter

import pytest
import support
from support import PROGRAMS, TESTS, case, names, node, samples_of, share
from support.recorder import record

PHASES = TESTS / "phases/phases.js"


@pytest.mark.parametrize("version", [24, 26])
def test_phases_in_maglev(folder, version):
    record(folder, "-F", 2999, "--", node(version), "--no-turbofan", PHASES, "lines", 2)
    samples = samples_of(folder)
    assert share(samples, lambda sample: sample["frames"][0].get("tier") == "maglev") > 50
    support.judge("phases/score.py", samples, "lines", PHASES, "--log", folder / "phases.tsv", "--need", 90)


@pytest.mark.parametrize("version", [24, case(False, 26)])
def test_statements_that_share_a_checkpoint_share_the_time(folder, version):
    program, kinds = PROGRAMS / "node/statements.js", ["integers", "floats", "bits"]
    record(folder, "-F", 999, "--", node(version), "--no-turbofan", program, *kinds)
    tops = [sample["frames"][0] for sample in samples_of(folder)]
    for kind in kinds:
        seen = Counter(top["line"] for top in tops if (top["name"], top.get("tier")) == (kind, "maglev"))
        lines = [n for n, line in enumerate(program.read_text().splitlines(), 1) if line.endswith(f"// {kind}")]
        assert seen.total() > 200 and all(0.15 < seen[line] / seen.total() < 0.35 for line in lines), (kind, seen)


@pytest.mark.parametrize("version", [case(version == 22, version) for version in (18, 20, 22, 24, 26)])
def test_a_call_in_the_interpreter_has_its_own_line(folder, version):
    """The handlers of calls put other small numbers into the register of the bytecode offset."""
    program = PROGRAMS / "node/calls.js"
    record(folder, "-F", 4999, "--", node(version), "--jitless", program)
    seen = Counter(sample["frames"][1]["line"] for sample in samples_of(folder)
                   if names(sample)[:2] == ["CallUndefinedReceiver0Handler", "work"])
    assert set(seen) == {n for n, line in enumerate(program.read_text().splitlines(), 1) if line.endswith("// call")}, seen


@pytest.mark.parametrize("version", [case(version == 20, version) for version in (18, 20, 22, 24, 26)])
def test_a_stack_in_the_deoptimizer_is_whole_or_says_that_it_is_not(folder, version):
    record(folder, "-F", 4999, "--", node(version), "--allow-natives-syntax", PROGRAMS / "node/deoptimizing.js")
    stacks = [(sample["end"], names(sample)[names(sample).index("DeoptimizationEntry_Eager") + 1:][:2])
              for sample in samples_of(folder) if "DeoptimizationEntry_Eager" in names(sample)]
    assert share(stacks, lambda stack: stack in (("root", ["victim", "outer"]), ("no-unwind-info", []))) == 100
