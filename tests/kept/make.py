#!/usr/bin/env python3
"""Adds a recording to this folder: make.py jvm|v8|ruby|unwound NAME, with the build that $JITSTACK_BUILD names.

A real recording is cut down to a few distinct samples, and to the records that those need. Records of the dump
and the journal are kept byte for byte, but for machine code that is not the program's. Native files get paths that
exist nowhere, so that the result is the same on any machine.
NAME.json gets the stacks that the same build gave for those samples before the cutting.

`unwound` is a default recording of Ruby, with frames in place of stack copies. It keeps all of its samples.
"""

import json
import shutil
import struct
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "system"))
import support  # noqa: E402
from support.file_layout import FramedFile, PerfFile  # noqa: E402
from support.kept import managed_stack  # noqa: E402

FOLDER = Path("/tmp/app")
SAMPLES, STACK_BYTES = 12, 1536
MMAP2, SAMPLE, COMM, FORK, FEATURE, COMPRESSED = 10, 9, 3, 7, 80, 81
MAPPING_HAS_BUILD_ID = 1 << 14
IDENTIFIER, CALLCHAIN = 1 << 16, 1 << 5
LOAD, MOVE, CLOSE = 0, 1, 3
METHOD, CODE, UNLOAD, HANDLE_MOVE, STACK = 1, 2, 3, 6, 7


def record(runtime):
    """Returns the folder that has the recording."""
    copies = ("--call-graph", "dwarf,8192")
    if runtime == "jvm":
        support.run(support.java().with_name("javac"), "-d", FOLDER, HERE / "Cart.java")
        support.record(FOLDER, [support.java(), support.java_agent(), "Cart"], *copies, rate=4000)
    elif runtime == "v8":
        shutil.copy(HERE / "cart.js", FOLDER)
        support.record(FOLDER, [support.node(22), *support.node_agent(), "cart.js"], *copies, rate=4000)
    else:
        shutil.copy(HERE / "cart.rb", FOLDER)
        options = ["--keep-stacks"] if runtime == "ruby" else ["-e", "cpu-clock:u", "-F", 99]
        support.jitstack("record", *options, "--", support.ruby("3.4"), "--yjit", "--disable-gems", "cart.rb", cwd=FOLDER)
        return FOLDER / "jitstack.rec"
    return FOLDER


def choose(samples):
    """Samples that are in the program's own code, each with another stack, by their times."""
    distinct = {}
    for sample in samples:
        stack, top = managed_stack(sample), sample["frames"][:1]
        if len(stack) > 1 and "cart" in top[0].get("file", "").lower() and \
                not any(frame.get("approximate") for frame in sample["frames"]):
            distinct.setdefault(tuple(stack), sample)
    chosen = list(distinct.values())
    return {chosen[i * len(chosen) // SAMPLES]["time"]: chosen[i * len(chosen) // SAMPLES] for i in range(SAMPLES)}


def cut_sample(body, sample_type, register_count, stack_bytes):
    """The sample with a shorter stack copy."""
    at = 8 * bin(sample_type & (IDENTIFIER | 0x3CF)).count("1")
    at += 8 * (1 + struct.unpack_from("Q", body, at)[0]) if sample_type & CALLCHAIN else 0
    at += 8 * (1 + register_count)
    stack_bytes = min(stack_bytes, struct.unpack_from("Q", body, at)[0])
    size = struct.pack("Q", stack_bytes)
    return body[:at] + size + body[at + 8:at + 8 + stack_bytes] + size + bytes(8)


def cut_mapping(body):
    """The mapping without its file's identity and folder, or None for one that no stack needs."""
    end = body.index(b"\0", 64)
    path, trailer = body[64:end], body[end + 8 - (end - 64) % 8:]
    name = path.rsplit(b"/")[-1]
    if not path.startswith(b"//") and not name.startswith(b"jit-"):
        if not name.startswith((b"libjvm", b"libruby", b"node", b"libnode")):
            return None
        path = b"/nonexistent/" + name
    return body[:32] + bytes(24) + body[56:64] + path + bytes(8 - len(path) % 8) + trailer


def decompress(perf):
    packed = b"".join(body for kind, _, body in perf.records if kind == COMPRESSED)
    # perf's stream has no end, which zstd complains of.
    perf.records += PerfFile.unpack(support.run("zstd", "-d", input=packed, text=False, check=False).stdout)


def cut_recording(perf, times, architecture="x86_64", stack_bytes=STACK_BYTES):
    """Returns each word of the samples that remain."""
    decompress(perf)
    sample_type, = struct.unpack_from("Q", perf.attrs[0][0], 24)
    register_count = bin(struct.unpack_from("Q", perf.attrs[0][0], 80)[0]).count("1")
    records, words, ranges = [], set(), set()
    for kind, misc, body in perf.records:
        if kind == SAMPLE and struct.unpack_from("Q", body, 24 if sample_type & IDENTIFIER else 16)[0] in times:
            body = cut_sample(body, sample_type, register_count, stack_bytes)
            words.update(memoryview(body).cast("Q"))
        elif kind == MMAP2 and body[8:24] not in ranges:
            ranges.add(body[8:24])
            body, misc = cut_mapping(body), misc & 7
        elif kind not in (COMM, FORK):
            continue
        records += [(kind, misc, body)] if body else []
    perf.records = records
    perf.features = {3: PerfFile.text("example"), 6: PerfFile.text(architecture)}
    return words


def cut_dump(dump, words):
    """Returns the indexes of the loads that remain."""
    records, group, indexes = [], [], set()
    for record in dump.records:
        group.append(record)
        if record[0] == LOAD:
            address, size, index = struct.unpack_from("QQQ", record[2], 16)
            if any(address <= word <= address + size for word in words):
                records += group
                indexes.add(index)
        records += group if record[0] == CLOSE else []
        group = [] if record[0] in (LOAD, MOVE, CLOSE) else group
    dump.records = records
    return indexes


def blank_foreign_code(dump, words, own=b"cart", nop=b"\x90", call=b"\xff\xd0"):
    """Replaces the runtime's own machine code with `nop`, and puts a `call` before each return address."""
    for number, (kind, time, body) in enumerate(dump.records):
        if kind != LOAD or own in body[40:body.index(b"\0", 40)].lower():
            continue
        address, size = struct.unpack_from("QQ", body, 16)
        code = bytearray((nop * size)[:size])
        for end in (word - address for word in words if len(call) <= word - address <= size and word % len(nop) == 0):
            code[end - len(call):end] = call
        dump.records[number] = kind, time, body[:-size] + code


def cut_journal(journal, indexes, samples):
    names = {frame["name"].replace("(anonymous)", "").encode() for sample in samples for frame in sample["frames"]}
    files = {frame.get("file", "").encode() for sample in samples for frame in sample["frames"]}

    def is_needed(kind, time, body):
        if kind == METHOD:
            name, _, file = body[24:].lstrip(bytes(range(128, 256)))[1:].split(b"\0")[:3]
            return name in names and file in files
        if kind == STACK:
            return any(0 <= time - sample["time"] < 2000000 for sample in samples)
        return struct.unpack_from("Q", body)[0] in indexes if kind == CODE else kind not in (UNLOAD, HANDLE_MOVE)

    journal.records = [record for record in journal.records if is_needed(*record)]


def anonymous(member):
    member.uname = member.gname = ""
    return member


def cut_copies(samples, perf, dump, journal):
    """Returns the samples that remain."""
    chosen = choose(samples)
    words = cut_recording(perf, chosen)
    cut_journal(journal, cut_dump(dump, words), chosen.values())
    blank_foreign_code(dump, words)
    return [chosen[time] for time in sorted(chosen)]


def cut_unwound(samples, perf, dump, journal):
    """The recorder has left out what no sample needs."""
    decompress(perf)
    records = [(kind, misc & ~MAPPING_HAS_BUILD_ID, cut_mapping(body)) if kind == MMAP2 else (kind, misc, body)
               for kind, misc, body in perf.records if kind not in (COMPRESSED, FEATURE)]
    perf.records = [record for record in records if record[2]]
    perf.features = {3: PerfFile.text("example"), 6: PerfFile.text("x86_64"),
                     11: struct.pack("<I", 1) + PerfFile.text("jitstack")}
    return samples


def main(runtime, name):
    FOLDER.mkdir()
    try:
        folder = record(runtime)
        dump_path, = folder.glob("jit-*.dump")
        paths = [folder / "perf.data", dump_path, dump_path.with_suffix(".journal")]
        files = [PerfFile(paths[0].read_bytes()), *(FramedFile(path.read_bytes()) for path in paths[1:])]
        if runtime == "unwound":
            paths.append(folder / "stacks.zst")
        else:
            (folder / "stacks.zst").unlink(missing_ok=True)
        samples = (cut_unwound if runtime == "unwound" else cut_copies)(support.samples_of(folder, "perf.data"), *files)
        for path, file in zip(paths, files):
            path.write_bytes(bytes(file))
        with tarfile.open(HERE / f"{name}.tar.xz", "w:xz", format=tarfile.USTAR_FORMAT) as archive:
            for path in paths:
                archive.add(path, path.name, filter=anonymous)
        (HERE / f"{name}.json").write_text(json.dumps([managed_stack(sample) for sample in samples], indent=1) + "\n")
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(*sys.argv[1:])
