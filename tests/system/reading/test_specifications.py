"""What the specifications of perf and of source maps allow, and the usual tools seldom write."""

import json
import os
import struct

import pytest
from support import jitstack, judge_minijit, names, perf_record_command, run, samples_of
from support.recorder import compile_c
from support.synthetic import CODE, CONTEXT_USER, Dump, Recording

PID = 5000007
CONTEXT_KERNEL, USER_DEFERRED, DEFERS_CALLCHAINS = 2**64 - 128, 2**64 - 640, 38


def test_deferred_frames_join_their_samples_however_late_they_come(folder):
    recording = Recording().exec(1, PID).map(2, PID)
    for time, cookie in ((100, 7), (110, 7), (120, 8), (130, 9)):
        chain = [CONTEXT_KERNEL, 2**64 - 2**20, USER_DEFERRED, cookie]
        recording.add(9, struct.pack("<QIIQQQ4Q", chain[1], PID, PID, time, 1, 4, *chain), misc=1).add(68, b"").add(68, b"")
    for cookie, offsets in ((8, [0x104]), (7, [4, 0x105])):
        recording.stamped(22, struct.pack(f"<QQ{len(offsets)}Q", cookie, len(offsets), *(CODE + at for at in offsets)),
                          PID, 900)
    Dump(PID).load(10, 0, "inner").load(10, 0x100, "outer").write(recording.write(folder))
    data = bytearray((folder / "perf.data").read_bytes())
    data[104 + 40 + DEFERS_CALLCHAINS // 8] |= 1 << DEFERS_CALLCHAINS % 8
    (folder / "perf.data").write_bytes(data)
    assert [names(sample)[1:] for sample in samples_of(folder)] == [["inner", "outer"]] * 2 + [["outer"], []]
    jitstack("inject", "-i", "perf.data", "-o", "injected", cwd=folder)
    injected = (folder / "injected").read_bytes()
    assert injected.count(struct.pack("<Q", CONTEXT_USER)) == 3


def test_a_real_kernels_deferred_callchains(folder, minijit):
    variables = os.environ | {"LD_PRELOAD": str(compile_c(folder, "deferring", "-shared", "-fPIC"))}
    perf = perf_record_command("-g", "-o", "perf.data", rate=2000)
    done = run(*perf, "--", minijit, 200, 50, 0.4, cwd=folder, env=variables, check=False)
    if done.returncode or struct.pack("<Q", USER_DEFERRED) not in (folder / "perf.data").read_bytes():
        pytest.skip("kernels before 6.19 do not defer callchains")
    judge_minijit(folder, samples_of(folder))


def source_of(folder, comment, files, script="function a(b){}"):
    """The frame of the function `a`."""
    Dump(PID).load(10, 0, f"JS:^a {folder}/app.js:{len(script.splitlines())}:11").write(folder)
    Recording().exec(1, PID).map(2, PID).sample(100, PID, 4).write(folder)
    (folder / "app.js").write_bytes(f"{script}\n{comment}".encode())
    for name, source_map in files.items():
        (folder / name).write_text(json.dumps({"version": 3, "sources": ["a.ts"], "names": ["price"],
                                               "mappings": "SAAAA,CAAC"} | source_map))
    return samples_of(folder)[0]["frames"][0]


@pytest.mark.parametrize("comment", [
    "//#sourceMappingURL=m.json", "//@\tsourceMappingURL=m.json\r\n", "/*# sourceMappingURL=m.json*/",
    "//# sourceMappingURL=m.json?v=1#top", "//# sourceMappingURL=file://localhost{folder}/m.json",
    "//# sourceMappingURL=file:{folder}/m.json"])
def test_each_way_to_name_a_source_map(folder, comment):
    frame = source_of(folder, comment.format(folder=folder), {"m.json": {}})
    assert (frame["name"], frame["file"]) == ("price", f"{folder}/a.ts")


def test_a_source_under_a_scheme_with_digits_stays_a_url(folder):
    assert source_of(folder, "", {"app.js.map": {"sourceRoot": "s3://bucket"}})["file"] == "s3://bucket/a.ts"


@pytest.mark.parametrize("end", ["\r", "\r\n", "\u2028"])
def test_each_of_javascripts_line_ends(folder, end):
    frame = source_of(folder, "", {"app.js.map": {"mappings": ";SAAAA,CAAC"}}, f"// one{end}function a(b){{}}")
    assert frame["name"] == "price"


def test_a_position_before_its_lines_first_segment_takes_that_one(folder):
    assert source_of(folder, "", {"app.js.map": {"mappings": "WAAA"}})["file"] == f"{folder}/a.ts"
