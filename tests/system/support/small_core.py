"""A core of a few pages, written by hand, of a program that is built for it."""

import struct

from support import run

BASE, STACK, HEAP, VDSO, PAGE = 0x400000, 0x7FFC00000000, 0x7F0000000000, 0x7FFD00000000, 4096
LOAD, NOTE = 1, 4
STATUS, PROCESS, AUXILIARY, SIGNAL, FILES = 1, 3, 6, 0x53494749, 0x46494C45
SOURCE = "void leaf(void) { __builtin_trap(); } void middle(void) { leaf(); } void _start(void) { middle(); }"


def build_program(path):
    """Returns where it traps, and the return addresses above that."""
    run("cc", "-xc", "-", "-O0", "-nostdlib", "-static", "-no-pie", "-fcf-protection=none", "-o", path,
        "-Wl,--build-id,-z,noseparate-code", input=SOURCE)
    symbols = {line.split()[2]: int(line.split()[0], 16) for line in run("nm", path).stdout.splitlines()}
    return symbols["leaf"] + 4, symbols["middle"] + 9, symbols["_start"] + 9


def note(kind, body):
    return struct.pack("<III8s", 5, len(body), kind, b"CORE") + body + bytes(-len(body) % 4)


def thread(tid, pc, sp):
    return note(STATUS, struct.pack("<12xH18xI76x32xQ88xQ16xQ64x", 11, tid, sp, pc, sp))


def elf_core(notes, segments):
    """Each segment is an address, a size, permissions and the bytes that the core has of it."""
    at = 64 + 56 * (1 + len(segments))
    table, contents = struct.pack("<II6Q", NOTE, 0, at, 0, 0, len(notes), 0, 4), notes
    for address, size, permissions, data in segments:
        table += struct.pack("<II6Q", LOAD, permissions, at + len(contents), address, 0, len(data), size, PAGE)
        contents += data
    head = struct.pack("<16sHHI3QI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1 + len(segments), 0, 0, 0)
    return head + table + contents


def small_core(root, with_files=True):
    """Builds ROOT/program, which the core knows as /program."""
    pc, *callers = build_program(root / "program")
    image = (root / "program").read_bytes()[:PAGE].ljust(PAGE, b"\0")
    stack = struct.pack("<4Q", STACK + 16, callers[0], STACK + 32, callers[1]).ljust(PAGE, b"\0")
    notes = thread(7, pc, STACK) + note(PROCESS, struct.pack("<24xI12x16s80x", 7, b"program"))
    notes += note(SIGNAL, struct.pack("<IIQQ104x", 11, 0, 1, 8)) + note(AUXILIARY, struct.pack("<4Q", 33, VDSO, 0, 0))
    notes += note(FILES, struct.pack("<5Q", 1, PAGE, BASE, BASE + PAGE, 0) + b"/program\0") + thread(8, HEAP, STACK)
    files = [(BASE, PAGE, 5, image), (HEAP, PAGE, 7, b"\x55\x48\x89\xe5\x5d\xc3".ljust(PAGE, b"\0")), (VDSO, PAGE, 5, image)]
    return elf_core(notes, [(STACK, PAGE, 6, stack), *files] if with_files else [(STACK, PAGE, 6, stack[:64])])
