"""What earlier versions recorded gives the same stacks with this one. These files are never made again."""

import json
import re

import pytest
from support import jitstack, kept, samples_of

PROGRAMS = {path.name: path.read_text().splitlines() for path in kept.KEPT.glob("[Cc]art.*")}


def expected_stacks(name):
    return json.loads((kept.KEPT / f"{name}.json").read_text())


def test_there_is_one_from_each_agent():
    assert {name.split("-")[0] for name in kept.NAMES} == {"jvm", "v8", "ruby"}


@pytest.mark.parametrize("name", kept.NAMES)
def test_it_converts_to_its_stacks(folder, name):
    _, dump, journal = kept.unpack(name, folder)
    assert [kept.managed_stack(sample) for sample in samples_of(folder)] == expected_stacks(name)
    for path in (dump, journal):
        assert not jitstack("dump", "--check", path).stderr


@pytest.mark.parametrize("name", kept.NAMES)
def test_its_stacks_are_true_of_its_program(name):
    for stack in expected_stacks(name):
        frames = [re.fullmatch(r"(.*) \S*?(\w+\.\w+):(\d+) \w+", frame).groups() for frame in stack]
        for (callee, _, _), (_, file, line) in zip(frames, frames[1:]):
            call = ".times {" if callee.startswith("block in") else re.split(r"[.#]", callee)[-1] + "("
            assert call in PROGRAMS[file][int(line) - 1]
