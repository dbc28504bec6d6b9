"""A path inside a recording leads to no write outside the output, and to no wait on a pipe."""

import json
import os
import struct

import pytest
from support import run
from support.capped import capped
from support.small_core import BASE, small_core
from support.synthetic import CODE, Dump, Recording

PID = 5000007
COMMANDS = [("convert", "-f", "html", "-o", "../out/file"), ("convert", "-f", "jsonl"), ("report",), ("annotate", "a"),
            ("inject", "-i", ".", "-o", "../out/file")]
PLACES = [f"recording/jit-{PID}.dump", f"recording/jit-{PID}.journal", f"recording/perf-{PID}.map",
          f"recording/perf-{PID}.map.times", "recording/files/kallsyms", "recording/files/inode-0-0-0",
          "app/app.js", "app/app.js.map", "app/a.ts", "app/program"]


@pytest.fixture
def tree(folder):
    """A recording that names a file of each kind, and whose names try to lead out of any folder."""
    for name in ("recording/files", "app", "out"):
        (folder / name).mkdir(parents=True)
    recording = Recording().exec(1, PID, "../../escaped").map(2, PID).map(3, PID, f"{folder}/app/program", 2 * CODE)
    recording.sample(100, PID, 4, 0x104, 0x204,
                     CODE + 0x100).add(9, struct.pack("<QIIQQQ", 2**64 - 2**20, PID, PID, 5, 1, 0), misc=1)
    dump = Dump(PID).load(10, 0, f"JS:^a {folder}/app/app.js:1:11")
    dump.lines(11, 0x100, "../../escaped.c", 1).load(11, 0x100, "../../escaped").write(recording.write(folder / "recording"))
    (folder / f"recording/perf-{PID}.map").write_text(f"{CODE + 0x200:x} 10 {folder}/escaped\n")
    (folder / "app/app.js").write_text("function a(b){}")
    (folder / "app/a.ts").write_text("function price(cents) {}")
    (folder / "app/app.js.map").write_text(json.dumps({"file": "../escaped", "sources": ["a.ts"], "mappings": "AAAA"}))
    return folder


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*") if "out" not in path.relative_to(folder).parts}


@pytest.mark.parametrize("place", [None, *PLACES])
def test_a_pipe_in_the_place_of_each_file(tree, place):
    if place:
        (tree / place).unlink(missing_ok=True)
        os.mkfifo(tree / place)
    before = listing(tree)
    for command in COMMANDS:
        assert capped(*command, cwd=tree / "recording").returncode == 0 or command[0] == "annotate"
    assert listing(tree) == before


def test_a_device_is_not_read(tree):
    endless = os.makedev(1, 5)
    for place in PLACES[1:]:
        (tree / place).unlink(missing_ok=True)
        try:
            os.mknod(tree / place, 0o20600, endless)
        except PermissionError:
            pytest.skip("only root can make a device")
    assert len(capped("convert", "-f", "jsonl", cwd=tree / "recording").stdout.splitlines()) == 2


def test_inject_does_not_follow_a_link_in_place_of_its_folder(tree):
    (tree / "app/jitted-1.so").touch()
    (tree / "out/file.jit").symlink_to(tree / "app")
    before = listing(tree)
    assert "cannot replace the folder" in capped(*COMMANDS[-1], cwd=tree / "recording").stderr
    assert listing(tree) == before


def test_a_pipe_in_the_place_of_a_cores_program(folder):
    (folder / "core").write_bytes(small_core(folder))
    assert "middle" in capped("bt", "--symfs", folder, "core", cwd=folder).stdout
    (folder / "program").unlink()
    os.mkfifo(folder / "program")
    assert "cannot find or read" in capped("bt", "--symfs", folder, "core", cwd=folder).stderr


# A unit whose name is in the file that .gnu_debugaltlink names, as dwz makes them.
LINKED_DEBUG_INFO = """
.text; .globl _start; .type _start, @function; _start: nop; nop; .size _start, 2
.section .debug_abbrev; .uleb128 1, 0x11, 0, 0x03, 0x1f21, 0x11, 0x01, 0x12, 0x0b, 0, 0, 0
.section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .long 0; .quad _start; .byte 2; 2:
.section .gnu_debugaltlink; .asciz "linked"; .zero 20
"""


def test_a_pipe_that_a_programs_debug_information_links_to(folder):
    run("cc", "-xassembler", "-", "-nostdlib", "-static", "-no-pie", "-o", folder / "program", input=LINKED_DEBUG_INFO)
    offset = struct.unpack_from("<Q", (folder / "program").read_bytes(), 24)[0] - BASE
    Recording().map(1, PID, f"{folder}/program").sample(2, PID, offset).write(folder)
    os.mkfifo(folder / "linked")
    assert json.loads(capped("convert", "-f", "jsonl", cwd=folder).stdout)["frames"][0]["name"] == "_start"
