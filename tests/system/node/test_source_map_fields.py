"""What a source map holds besides positions, and what is left of one that is partly broken."""

import json

import pytest
from support import convert, jitstack
from support.synthetic import Dump, Recording

PID = 5000007


def frames_of(folder, source_map):
    """The frames of three functions, each on a line of its own and defined at that line's start."""
    dump, recording = Dump(PID), Recording().exec(1, PID).map(2, PID)
    for index, name in enumerate("abc"):
        dump.load(10, 16 * index, f"JS:^{name} {folder}/app.js:{index + 1}:1")
        recording.sample(100 + index, PID, 16 * index + 4)
    dump.write(recording.write(folder))
    (folder / "app.js").write_text("a\nb\nc\n")
    (folder / "app.js.map").write_text(json.dumps({"version": 3, "mappings": "AAAA;ACCA;ACCA"} | source_map))
    samples, said = convert(folder)
    return [sample["frames"][0] for sample in samples], said


def places(folder, frames):
    return [(frame["file"].removeprefix(f"{folder}/"), frame["start_line"]) for frame in frames]


@pytest.mark.parametrize("source, file", [
    (None, "app.js"), (7, "app.js"), ("webpack://shop/./src/b.ts", "webpack://shop/./src/b.ts"),
    ("../\0commonjsHelpers.js", "virtual:commonjsHelpers.js")])
def test_a_virtual_source_leaves_the_others_alone(folder, source, file):
    frames, said = frames_of(folder, {"sources": ["a.ts", source, "c.ts"], "sourcesContent": [None, 7]})
    assert places(folder, frames) == [("a.ts", 1), (file, 2), ("c.ts", 3)] and "warning" not in said


@pytest.mark.parametrize("mappings, is_doubtful", [
    ("AAAA;AA;AAEA", False), ("AAAA;AAHA;AAKA", False), ("AAAA;AKAA;ALEA", False), ("AAAA;DAAA;AAEA", False),
    ("AAAA;!!;AAEA", True), ("AAAA;AAAAAA;AAEA", True), ("AAAA;AAg;AAEA", True)])
def test_a_bad_segment_leaves_the_others_alone(folder, mappings, is_doubtful):
    frames, said = frames_of(folder, {"sources": ["a.ts"], "mappings": mappings})
    assert places(folder, frames) == [("a.ts", 1), ("app.js", 2), ("a.ts", 3)] and "1 of the source map's" in said
    assert [frame.get("approximate", False) for frame in frames] == [False, False, is_doubtful]


def test_a_bad_section_leaves_the_others_alone(folder):
    maps = [{"sources": ["a.ts"], "mappings": "AAAA"}, {"mappings": 7}, {"sources": ["c.ts"], "mappings": "AAAA"}]
    frames, _ = frames_of(folder, {"sections": [{"offset": {"line": line, "column": 0}, "map": part}
                                                for line, part in enumerate(maps)]})
    assert places(folder, frames) == [("a.ts", 1), ("app.js", 2), ("c.ts", 1)]


@pytest.mark.parametrize("key", ["ignoreList", "x_google_ignoreList"])
def test_an_ignored_source_is_not_your_code_in_a_stored_profile_either(folder, key):
    frames, _ = frames_of(folder, {"sources": ["a.ts", "b.ts", "c.ts"], key: [1, 9, -1, "0"]})
    assert [frame.get("library", False) for frame in frames] == [False, True, False]
    jitstack("convert", "-o", "stored.jsonl", cwd=folder)
    for name in ("perf.data", "stored.jsonl"):
        functions = json.loads(jitstack("report", "--json", name, cwd=folder).stdout)["functions"]
        assert {function["name"] for function in functions if function["own"]} == {"a", "c"}
