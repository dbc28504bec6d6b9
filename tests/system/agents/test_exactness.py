"""The README's figure. A run of the other truth tests is too short to tell 99.9% from 99.5%, so here runs are pooled."""

import importlib.util
import json

import pytest
from support import ROOT, TESTS, case, java, node, ruby, samples_of
from support.recorder import record, truth_program

pytestmark = pytest.mark.usefixtures("sampling")
CLAIM = 99.9
SAMPLE_COUNT = 12000
specification = importlib.util.spec_from_file_location("score", TESTS / "truth/score.py")
score = importlib.util.module_from_spec(specification)
specification.loader.exec_module(score)


def faults_of_run(folder, command):
    """For each sample of the program's thread, why it is not exact, or else the empty text."""
    record(folder, "-F", 1999, "--", *command, 7)
    graph, window = (json.loads((folder / f"truth/{name}.json").read_text()) for name in ("graph", "window"))
    return [score.judge(graph, score.truth_frames(sample))[1] for sample in samples_of(folder)
            if score.in_window(window, sample)]


@pytest.mark.parametrize("language, version", [
    case(version in (17, 24, "4.0"), language, version)
    for language, versions in (("java", (8, 11, 17, 21, 25)), ("js", (18, 20, 22, 24, 26)), ("ruby", ("3.1", "3.4", "4.0")))
    for version in versions])
def test_truth_at_length_reaches_the_readmes_figure(folder, language, version):
    assert f"At least {CLAIM}% of samples have exactly the true stack" in (ROOT / "README.md").read_text()
    command = truth_program(language, folder, {"java": java, "js": node, "ruby": ruby}[language](version))
    faults = []
    while len(faults) < SAMPLE_COUNT:
        more = faults_of_run(folder, command)
        assert more
        faults += more
    wrong = list(filter(None, faults))
    print(f"{len(wrong)} of {len(faults)} samples are not exact")
    assert 100 * len(wrong) <= (100 - CLAIM) * len(faults), wrong
