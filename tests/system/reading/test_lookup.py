"""Code is looked up by process, address and time, whatever the process and the producer do."""

import gzip
import struct

import pytest
from support import convert, jitstack, names, samples_of
from support.synthetic import CODE, Dump, Recording

PID, OTHER = 4000001, 4000002


def leaves(recording, folder):
    return [names(sample)[0] for sample in samples_of(recording.write(folder))]


def test_a_child_inherits_code_as_it_was_at_the_fork(folder):
    Dump(PID).load(2, 0, "before").load(20, 0, "after").write(folder)
    Dump(OTHER).load(15, 16, "own").write(folder)
    recording = Recording().map(1, PID).fork(10, PID, OTHER).sample(30, OTHER, 4).sample(31, OTHER, 20)
    assert leaves(recording.sample(32, PID, 4).sample(33, PID, 20), folder) == ["before", "own", "after", "[unknown]"]


def test_a_child_that_writes_to_its_parents_dump(folder):
    Dump(PID).load(2, 0, "parents").load(20, 0, "childs", pid=OTHER).write(folder)
    recording = Recording().map(1, PID).fork(10, PID, OTHER).sample(30, OTHER, 4).sample(31, PID, 4)
    assert leaves(recording, folder) == ["childs", "parents"]


def test_an_exec_forgets_the_old_programs_code(folder):
    Dump(PID).load(2, 0, "old").write(folder)
    recording = Recording().map(1, PID).sample(5, PID, 4).exec(10, PID).map(11, PID).sample(12, PID, 4)
    assert leaves(recording, folder) == ["old", "[unknown]"]


def test_a_reused_pid_does_not_get_the_dead_process_code(folder):
    Dump(PID).load(3, 0, "first").load(21, 16, "second").write(folder)
    recording = Recording().fork(1, 1, PID).map(2, PID).sample(5, PID, 4).exit(9, PID).fork(20, 1, PID).map(20, PID)
    assert leaves(recording.sample(25, PID, 4).sample(26, PID, 20), folder) == ["first", "[unknown]", "second"]


@pytest.mark.parametrize("path", ["//anon", "/memfd:doublemapper (deleted)", "/dev/zero (deleted)", "/tmp/no-elf"])
def test_a_later_mapping_of_jit_memory_keeps_its_code(folder, path):
    Dump(PID).load(2, 0, "code").write(folder)
    assert leaves(Recording().map(1, PID, path).map(5, PID, path).sample(9, PID, 4), folder) == ["code"]


def test_a_library_mapped_over_old_code_replaces_it(folder):
    Dump(PID).load(2, 0, "code").write(folder)
    recording = Recording().map(1, PID).sample(3, PID, 4).map(5, PID, "/bin/sh").sample(9, PID, 4)
    assert leaves(recording, folder) == ["code", "[unknown]"]


def test_code_that_is_partly_overwritten_is_gone_whole(folder):
    Dump(PID).load(2, 0, "large", size=64).load(5, 48, "small").write(folder)
    assert leaves(Recording().map(1, PID).sample(3, PID, 4).sample(9, PID, 4), folder) == ["large", "[unknown]"]


def test_a_load_reported_late_is_used_and_marked(folder):
    Dump(PID).load(2, 32, "other").load(1000, 0, "late").write(folder)
    frame = samples_of(Recording().map(1, PID).sample(5, PID, 4).write(folder))[0]["frames"][0]
    assert frame["name"] == "late" and frame["approximate"]


def test_a_callers_line_is_that_of_its_call(folder):
    Dump(PID).lines(2, 0, "a", 1).load(2, 0, "caller").lines(2, 16, "b", 2).load(2, 16, "next").write(folder)
    frames = samples_of(Recording().map(1, PID).sample(5, PID, 16, 16).write(folder))[0]["frames"]
    assert [(frame["name"], frame["line"]) for frame in frames] == [("next", 2), ("caller", 1)]


def test_processor_timestamps_are_converted(folder):
    dump = Dump(PID, flags=1).load(4000, 0, "first").load(8000, 0, "second").write(folder)
    recording = Recording(monotonic=False).time_conversion(2, 1, 500).map(600, PID).map(600, PID, str(dump), 0x1000)
    samples, said = convert(recording.sample(2499, PID, 4).sample(2500, PID, 4).write(folder))
    assert [names(sample) for sample in samples] == [["first"], ["second"]] and "approximate" not in said


def test_a_big_endian_machines_files(folder):
    Dump(PID, ">").lines(2, 0, "a.src", 9).load(2, 0, "first").load(8, 0, "second").write(folder)
    samples, said = convert(Recording(">").map(1, PID).sample(5, PID, 4).write(folder))
    assert samples[0]["frames"][0] | {"name": "first", "line": 9} == samples[0]["frames"][0] and "warning" not in said


DEVIATIONS = {
    "stray flag bits": lambda: Dump(PID, flags=6).lines(2, 0, "a", 7).load(2, 0, "f"),
    "close in mid-file": lambda: Dump(PID).add(3, 1, b"").lines(2, 0, "a", 7).load(2, 0, "f"),
    "table after its load": lambda: Dump(PID).load(2, 0, "f").lines(2, 0, "a", 7).load(2, 16, "g"),
    "interleaved threads": lambda: Dump(PID).lines(2, 0, "a", 7).lines(2, 16, "b", 8).load(2, 16, "g").load(2, 0, "f"),
    "times out of order": lambda: Dump(PID).lines(3, 0, "a", 7).load(3, 0, "f").load(2, 0, "older"),
    "padding after the code": lambda: Dump(PID).lines(2, 0, "a", 7).load(2, 0, "f", code=b"\x90" * 16 + bytes(6)),
    "no code bytes": lambda: Dump(PID).lines(2, 0, "a", 7).load(2, 0, "f", code=b""),
    "no times": lambda: Dump(PID).lines(0, 0, "a", 7).load(0, 0, "f"),
    "wall-clock times": lambda: Dump(PID).lines(2**60, 0, "a", 7).load(2**60, 0, "f"),
}


@pytest.mark.parametrize("tail", [b"", bytes(4096)])
@pytest.mark.parametrize("deviation", DEVIATIONS)
def test_a_deviation_with_a_clear_meaning_is_accepted(folder, deviation, tail):
    dump = DEVIATIONS[deviation]()
    dump.data += tail
    dump.write(folder)
    frame = samples_of(Recording().map(1, PID).sample(5, PID, 4).write(folder))[0]["frames"][0]
    assert (frame["name"], frame["file"], frame["line"], frame.get("approximate")) == ("f", "a", 7, None)


def test_only_the_overlap_in_a_perf_map_is_approximate_and_skips_get_one_warning(folder):
    lines = [f"{CODE:x} 40 old", f"{CODE + 32:x} 40 new", f"{CODE + 32:x} 40 new", "rubbish", f"{CODE:x} 0 label", "7f",
             f"{CODE + 32:x} 8 ne"]
    (folder / f"perf-{PID}.map").write_text("\n".join(lines))
    samples, said = convert(Recording().map(1, PID).sample(5, PID, 4, 41, 81).write(folder))
    found = [(frame["name"], frame.get("approximate")) for frame in samples[0]["frames"]]
    assert found == [("old", None), ("new", True), ("new", None)]
    assert said.count("warning") == 1 and "skipped 3 lines" in said


@pytest.mark.parametrize("suffix, save", [("", lambda data: data.rstrip()), ("", gzip.compress), (".gz", gzip.compress)],
                         ids=["unended", "gzip", "gzip-named"])
def test_a_perf_map_as_people_save_it_gives_the_same(folder, suffix, save):
    path = folder / f"perf-{PID}.map"
    path.write_text(f"{CODE:x} 10 older\n{CODE:x} 20 newer\n")
    clean = convert(Recording().map(1, PID).sample(5, PID, 4, 21).write(folder))
    assert names(clean[0][0]) == ["newer", "newer"]
    data = save(path.read_bytes())
    path.unlink()
    (folder / (path.name + suffix)).write_bytes(data)
    assert convert(folder) == clean


def test_a_half_written_name_in_a_perf_map_is_approximate(folder):
    (folder / f"perf-{PID}.map").write_text(f"{CODE:x} 10 JS:*hot /srv/a")
    assert samples_of(Recording().map(1, PID).sample(5, PID, 4).write(folder))[0]["frames"][0]["approximate"]


def test_a_gzipped_perf_map_that_is_cut_short_is_refused(folder):
    (folder / "perf-1.map.gz").write_bytes(gzip.compress(b"1000 10 name\n" * 99)[:-12])
    assert "gzip data is damaged" in jitstack("dump", folder / "perf-1.map.gz", check=False).stderr


def test_monos_header_states_the_size_of_a_pointer(folder):
    dump = Dump(PID).load(2, 0, "Main")
    dump.data = dump.data[:4] + struct.pack("<II", 2, 8) + dump.data[12:]
    path = dump.write(folder)
    assert leaves(Recording().map(1, PID).sample(5, PID, 4), folder) == ["Main"]
    assert "the header has 8 bytes" in jitstack("dump", "--check", path, check=False).stdout


def test_unnamed_code_in_a_memfd_is_generated_code_and_needs_no_symbols(folder):
    Dump(PID).load(2, 0, "known").write(folder)
    samples, said = convert(Recording().map(1, PID, "/memfd:doublemapper (deleted)").sample(9, PID, 400).write(folder))
    assert samples[0]["frames"][0]["runtime"] == "jit" and "doublemapper" not in said and "generated code" in said
