"""jitstack dump and jitstack perfmap."""

import json

import pytest
from support import jitstack, judge_minijit, record, samples_of
from support.synthetic import CODE, Dump


def departures(path):
    done = jitstack("dump", "--check", "--json", path, check=False)
    found = json.loads(done.stdout)["departures"]
    assert done.returncode == bool(found)
    return found


def test_a_dump_is_listed_as_text_and_as_json(folder):
    path = Dump(7).lines(2, 0, "a.src", 9).load(2, 0, "two words").write(folder)
    text = jitstack("dump", path).stdout
    assert 'name="two words"' in text and "file=a.src line=9" in text and "loads=1" in text
    listing = json.loads(jitstack("dump", "--json", path).stdout)
    assert [(entry["offset"], entry["kind"]) for entry in listing["records"]] == [(40, "debug_info"), (94, "load")]
    assert listing["header"]["pid"] == 7 and listing["records"][1]["address"] == hex(CODE)


@pytest.mark.parametrize("dump, offset, problem", [
    (Dump(7, flags=4).load(2, 0, "f"), 32, "reserved bits"),
    (Dump(7).add(3, 1, b"").load(2, 0, "f"), 40, "follow the close"),
    (Dump(7).lines(2, 64, "a", 1).load(2, 0, "f"), 40, "not followed by"),
    (Dump(7).load(2, 0, "f", code=b"\x90" * 20), 40, "4 bytes after its code"),
    (Dump(7).load(2, 0, "f", code=b""), 40, "too short for its 16 bytes"),
    (Dump(7).load(3, 0, "f").load(2, 16, "g"), 114, "before the previous"),
    (Dump(7).add(0, 2, b"short"), 40, "too short for its fields"),
])
def test_the_linter_gives_offset_problem_and_effect(folder, dump, offset, problem):
    [found] = departures(dump.write(folder))
    assert found["offset"] == offset and problem in found["problem"] and found["perf"]


def test_a_perf_map_is_listed_and_checked(folder):
    path = folder / "perf-7.map"
    path.write_text("1000 20 first\n")
    assert departures(path) == []
    path.write_text("1000 20 first\nrubbish\n1010 20 second\n")
    assert [entry["offset"] for entry in departures(path)] == [14, 22]
    assert [entry["name"] for entry in json.loads(jitstack("dump", "--json", path).stdout)["records"]] == ["first", "second"]


@pytest.mark.parametrize("content, cause", [(b"", "empty"), (b"\x7fELF" + bytes(60), "not a perf map"),
                                            (b"DTiJ\1\0", "cut inside its header"), ("1 2 f".encode("utf-16"), "UTF-16")])
def test_a_file_of_no_known_kind_is_refused(folder, content, cause):
    (folder / "file").write_bytes(content)
    done = jitstack("dump", folder / "file", check=False)
    assert done.returncode == 1 and cause in done.stderr


def test_a_perf_map_from_a_dump_names_moved_code(folder, minijit):
    record(folder, [minijit, 200, 50, 0.4, "move", "no-marker"], rate=2000)
    dump = next(folder.glob("jit-*.dump"))
    jitstack("perfmap", "-o", folder / f"perf-{dump.stem[4:]}.map", dump)
    dump.unlink()
    judge_minijit(folder, samples_of(folder), "--names-only")


def test_last_leaves_one_owner_for_each_address(folder):
    path = Dump(7).load(2, 0, "old").load(3, 0, "new").write(folder)
    assert jitstack("perfmap", path).stdout == f"{CODE:x} 10 old\n{CODE:x} 10 new\n"
    assert jitstack("perfmap", "--last", path).stdout == f"{CODE:x} 10 new\n"
