"""Past a limit of docs/limits.md there is a quick, clear refusal, and below it costs grow no faster than the input."""

import hashlib
import json
import os
import re
import struct

import pytest
from support import case, run
from support.capped import capped, cost_of
from support.file_layout import REPEAT_EIGHT_BYTES, PerfFile, compressed_records, zstd_frame
from support.small_core import NOTE, elf_core, note
from support.synthetic import CODE, Dump, Recording

MEBIBYTE, PID = 1 << 20, 5000007
# A refusal reads nothing of what it refuses.
LITTLE_MEMORY = 300 * MEBIBYTE


def recording_of(folder, offsets=(4,)):
    recording = Recording().exec(1, PID).map(2, PID, size=1 << 32)
    recording.records += b"".join(Recording().sample(10**9 + i, PID, offset).records for i, offset in enumerate(offsets))
    return recording.write(folder)


def convert(folder, **options):
    done = capped("convert", "-f", "jsonl", cwd=folder, **options)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def assert_refused(folder, cause):
    """The rest of the recording still converts."""
    samples, said = convert(folder, memory=LITTLE_MEMORY)
    assert cause in said and len(samples) == 1
    return samples[0]["frames"]


def with_hole(path, start, size):
    path.write_bytes(start)
    os.truncate(path, size)


def append_records(folder, records):
    perf = PerfFile((folder / "perf.data").read_bytes())
    perf.records += records
    (folder / "perf.data").write_bytes(bytes(perf))


def uleb(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + uleb(value >> 7)


def write_journal(folder, *records):
    header = struct.pack("<6IQ", 0x4C4E4A4A, 1, 32, 0, 0, PID, 1)
    body = b"".join(struct.pack("<IIQ", kind, 16 + len(fields), 5) + fields for kind, fields in records)
    (folder / f"jit-{PID}.journal").write_bytes(header + body)


def write_script(folder, source_map, script="function a(b){}", columns=(11,)):
    dump = Dump(PID)
    for number, column in enumerate(columns):
        dump.load(10, 16 * number, f"JS:^a {folder}/app.js:1:{column}")
    dump.write(recording_of(folder, range(4, 16 * len(columns), 16)))
    (folder / "app.js").write_text(script)
    (folder / "app.js.map").write_text(source_map)


def test_compressed_data_that_grows_without_bound(folder):
    # After one record of a kind that nothing reads, each block is a single match that repeats it 8,191 times.
    record = struct.pack("<IHH", 39, 0, 8)
    append_records(recording_of(folder), compressed_records(zstd_frame(record, *[REPEAT_EIGHT_BYTES] * 100000)))
    assert_refused(folder, "grows more than 8192 times")


def test_a_decompression_window_of_over_128_mebibytes(folder):
    append_records(recording_of(folder), compressed_records(zstd_frame(b"x", window_log=31)))
    assert_refused(folder, "compressed data is damaged")


@pytest.mark.parametrize("size, cause", [(2 << 30, "more than 1 GiB of trace data"), (1 << 30, "cut short")])
def test_trace_data(folder, size, cause):
    append_records(recording_of(folder), [(71, 0, struct.pack("<Q32x", size))])
    assert_refused(folder, cause)


def test_damaged_compressed_debug_strings_are_not_unpacked_again_and_again(folder):
    names = (f"member_{hashlib.md5(bytes(str(i), 'ascii')).hexdigest()}" for i in range(20000))
    (folder / "many.c").write_text(f"enum many {{ {', '.join(names)} }} many; int main(void) {{ return many; }}")
    run("cc", "-g", "-gz", "many.c", "-o", "many", cwd=folder)
    start, size = (int(each, 16) for each in re.search(r"\.debug_str +\w+ +\w+ (\w+) (\w+)",
                                                       run("readelf", "-SW", folder / "many").stdout).groups())
    main = int(re.search(r"(\w+) T main", run("nm", folder / "many").stdout)[1], 16)
    with open(folder / "many", "r+b") as program:
        program.seek(start + size - 4)  # its checksum
        program.write(b"oops")
    Recording().map(1, PID, str(folder / "many"), size=1 << 24).sample(5, PID, main).write(folder)
    assert convert(folder)[0][0]["frames"][0]["name"] == "main"


def test_a_header_section(folder):
    perf = PerfFile((recording_of(folder) / "perf.data").read_bytes())
    perf.features[3] = b""
    with_hole(folder / "perf.data", bytes(perf)[:-8] + struct.pack("<Q", 257 * MEBIBYTE), 1 << 30)
    assert_refused(folder, "tail is cut or damaged")


@pytest.mark.parametrize("suffix", ["dump", "journal"])
def test_a_record_of_a_dump_or_journal(folder, suffix):
    Dump(PID).load(10, 0, "first").write(recording_of(folder))
    write_journal(folder)
    path = folder / f"jit-{PID}.{suffix}"
    with_hole(path, path.read_bytes() + struct.pack("<IIQ", 0, 257 * MEBIBYTE, 20), 1 << 30)
    assert assert_refused(folder, "over 256 MiB")[0]["name"] == "first"


@pytest.mark.parametrize("depth", [1024, 1025, 1000000])
def test_the_depth_of_inlining(folder, depth):
    Dump(PID).load(10, 0, "outer").write(recording_of(folder))
    scopes = b"".join(uleb(caller) + bytes(4) for caller in range(depth))
    write_journal(folder, (2, struct.pack("<QB6x", 1, 1) + uleb(depth) + scopes + b"\1\x10" + uleb(2 * depth)))
    samples, said = convert(folder, memory=LITTLE_MEMORY)
    assert (len(samples[0]["frames"]), "more than 1024 deep" in said) == ((depth, False) if depth <= 1024 else (1, True))


def test_a_perf_map_and_its_times(folder):
    path = recording_of(folder) / f"perf-{PID}.map"
    with_hole(path, f"{CODE:x} 10 first\n".encode(), (2 << 30) + 1)
    assert_refused(folder, "a perf map may have at most 2048 MiB")
    os.truncate(path, 200 * MEBIBYTE)
    with_hole(folder / f"perf-{PID}.map.times", b"0 1 2\n", 513 * MEBIBYTE)
    samples, said = convert(folder)
    assert "times may have at most 512 MiB" in said and samples[0]["frames"][0]["name"] == "first"


@pytest.mark.parametrize("text, cause", [
    (None, "at most 512 MiB"),
    (lambda: '{"names": [' + "{}," * 4000000 + "{}]}", "at most 2000000 JSON values"),
    (lambda: '{"sections": [{"map": ' * 100000, "nesting too deep"),
    (lambda: json.dumps({"sourceRoot": "a" * MEBIBYTE, "sources": [str(i) for i in range(100000)], "mappings": "AAAA"}),
     "malformed"),
])
def test_a_source_map(folder, text, cause):
    write_script(folder, text() if text else "")
    if not text:
        os.truncate(folder / "app.js.map", 513 * MEBIBYTE)
    assert assert_refused(folder, cause)[0]["file"].endswith("app.js")


def test_a_table_of_kernel_symbols(folder):
    recording = Recording()
    recording.add(9, struct.pack("<QIIQQQ", 2**64 - 2**20, PID, PID, 5, 1, 0), misc=1).write(folder)
    (folder / "files").mkdir()
    with_hole(folder / "files/kallsyms", b"", 129 * MEBIBYTE)
    assert_refused(folder, "kernel symbols may have at most 128 MiB")


def test_a_line_of_a_stored_profile(folder):
    (folder / "long.folded").write_bytes(b"a" * (65 * MEBIBYTE) + b" 1\n")
    assert "longer than 64 MiB" in capped("report", "long.folded", cwd=folder, memory=LITTLE_MEMORY).stderr


def test_a_core_whose_segments_all_name_the_same_notes(folder):
    count, notes = 60000, note(0, b"") * 200000
    head = elf_core(b"", [])[:56] + struct.pack("<H6x", count)
    (folder / "core").write_bytes(head + struct.pack("<II6Q", NOTE, 0, 64 + 56 * count, 0, 0, len(notes), 0,
                                                     4) * count + notes)
    assert "not a core file" in capped("bt", "core", cwd=folder, memory=LITTLE_MEMORY).stderr


def many_samples(folder, count):
    Dump(PID).load(10, 0, "only", 4096).write(recording_of(folder, [i % 4096 for i in range(count)]))


def many_loads(folder, count):
    dump = Dump(PID)
    dump.data += b"".join(Dump(PID).lines(10 + i, i * 16, "a.c", i + 1).load(10 + i, i * 16, f"f{i}").data[40:]
                          for i in range(count))
    dump.write(recording_of(folder, range(0, 16 * count, 16)))


def many_map_lines(folder, count):
    lines = (f"{CODE + (count - i) * 16:x} 18 f{i}\n" for i in range(count))
    (recording_of(folder, range(0, 16 * count, 16)) / f"perf-{PID}.map").write_text("".join(lines))


def many_processes(folder, count):
    recording = Recording().exec(1, PID).map(2, PID)
    recording.records += b"".join(Recording().fork(20 + 3 * i, PID, PID + i).sample(21 + 3 * i, PID + i,
                                                                                    4).exit(22 + 3 * i, PID + i).records
                                  for i in range(1, count))
    Dump(PID).load(10, 0, "only").write(recording.write(folder))


def one_long_line_of_script(folder, count):
    functions, padding = count // 10, "/*\u00e9" + " " * 181 + "*/"
    mappings = "SAAAA,CAAC" + ",uMAAAA,CAAC" * (functions - 1)
    write_script(folder, json.dumps({"sources": ["a.ts"], "names": ["price"], "mappings": mappings}),
                 ("function a(b){}" + padding[:-3] + "*/") * functions, range(11, 200 * functions, 200))


def one_long_name_in_many_rows(folder, count):
    rows = struct.pack("<QII", CODE, 1, 0) + b"a" * (10 * count) + b"\0" + (struct.pack("<QII", CODE, 1,
                                                                                        0) + b"\xff\0") * count
    Dump(PID).add(2, 10, struct.pack("<QQ", CODE, count + 1) + rows).load(10, 0, "only").write(recording_of(folder))


def keys_that_collide(folder, count):
    """For hash_word with no salt, all of these have their home in a table's first slot."""
    inverse = pow(0x9E3779B97F4A7C15, -1, 1 << 64)
    words = (i * inverse % 2**64 for i in range(1, count))
    many_samples(folder, 1)
    write_journal(folder, *((2, struct.pack("<Q", (word ^ word >> 32) * inverse % 2**64)) for word in words))


SHAPES = [many_samples, many_loads, many_map_lines, many_processes, one_long_line_of_script, one_long_name_in_many_rows,
          keys_that_collide]


def costs(folder, shape, count):
    (folder / str(count)).mkdir()
    shape(folder / str(count), count)
    return cost_of("convert", "-f", "pprof", "-o", "out", cwd=folder / str(count))


@pytest.mark.parametrize("shape, usual", [case(usual < 50000, shape, usual) for shape in SHAPES
                                          for usual in (15000, 100000)])
def test_ten_times_the_input_costs_about_ten_times_as_much(folder, shape, usual):
    """Time that grew with the square would be a hundred times as long. The constant is the clock's grain."""
    small, large = costs(folder, shape, usual), costs(folder, shape, 10 * usual)
    print(shape.__name__, small, large)
    assert large.seconds < 30 * (small.seconds + 0.03)
    assert large.megabytes < 11 * small.megabytes
