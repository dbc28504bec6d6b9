#!/usr/bin/env python3
"""Fills a folder with what the fuzz targets run on, and with seeds/TARGET: workspace.py FOLDER."""

import base64
import gzip
import json
import random
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from support import kept  # noqa: E402
from support.file_layout import FramedFile, PerfFile, compressed_records, zstd_frame  # noqa: E402
from support.small_core import small_core  # noqa: E402
from support.synthetic import CODE, Dump, Recording  # noqa: E402

NAMES = ["JS:*price /app.js:1:11", "JS:^a.b /app.js:1:30", "LazyCompile:~get c /app.js:2:4", "RegExp:a\nb",
         "Lshop/Cart;price(I)I", "int shop.Cart.price(int[], long)", "[JIT] price@cart.rb:2", "Builtin:Call"]
SCRIPT = "function a(b){return b+1};o.b=()=>{/*\u00e9\U0001f600*/a(1)}\nc=(d)=>d\n"
MAP = {"version": 3, "sourceRoot": "../src", "sources": ["a%20b.ts", "file:///c.ts", "webpack://d", None],
       "names": ["price", "cents"], "mappings": "AAAA,SAASA,CAACC,GACR,eCAOD,C;AACA,ECFAC,CAAA;;"}
SAMPLE = {"pid": 1, "tid": 2, "thread": "main", "event": "cpu-clock", "time": 5, "weight": 1000, "end": "truncated",
          "frames": [{"name": "a\u00e9\n", "signature": "(int)", "file": "A.java", "line": 3, "column": 4, "start_line": 1,
                      "runtime": "jvm", "kind": "inlined", "tier": "c2", "bytecode": 1, "address": "0x10",
                      "approximate": True}, {"name": "main", "runtime": "native", "kind": "compiled", "module": "a.so"}]}

SMAPS = ["SMAP\nMain.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Main.kt\nshop/MainKt\n+ 2 Util.kt\nshop/UtilKt\n+ 3 fake.kt\n"
         "kotlin/jvm/internal/FakeKt\n*L\n1#1,13:1\n4#2,3:14\n1#3:17\n*S KotlinDebug\n*F\n+ 1 Main.kt\nshop/MainKt\n"
         "*L\n4#1:14,3\n*E\n",
         "SMAP\r\na_jsp.java\r\nJSP\r\n*S JSP\r\n*F\r\n+ 0 a.jsp\r\nshop/a.jsp\r\n1 b.jspf\r\n*L\r\n1,2:10,3\r\n"
         "7#1:16\r\n*V\r\nvendor\r\n*E"]
METHOD, END, SCRIPT_RECORD, STACK_BASE = 1, 8, 10, 12


def made_up_recording(folder, name, pid, order="<", monotonic=True):
    recording = Recording(order, monotonic).exec(1, pid).map(2, pid).map(3, pid, "/nonexistent/a.so", CODE * 2)
    recording.time_conversion(10, 1024, 0).lost(4, 1).fork(150, pid, 70)
    for i in range(len(NAMES)):
        recording.sample(100 + 20 * i, 70 if i == 5 else pid, 0x100 * i + 4, 0x100 * (i + 1) + 9, 0x1004)
    path = recording.exit(400, pid).write(folder) / "perf.data"
    return path.rename(folder / name).read_bytes()


def made_up_dump(pid, order="<", pad=0):
    dump = Dump(pid, order)
    for i, name in enumerate(NAMES):
        dump.lines(10 + i, 0x100 * i, "/app.js", i + 1).load(10 + i, 0x100 * i, name, 0x48)
    dump.add(1, 130, struct.pack(order + "II5Q", pid, 1, CODE + 0x1000, CODE, CODE + 0x1000, 0x48, 1)).add(3, 300, b"")
    return dump.data[:16] + struct.pack(order + "I", pad) + dump.data[20:]


def shapes_of_recording(data):
    perf = PerfFile(data)
    perf.records = [record for record in perf.records if record[0] != 9] + [r for r in perf.records if r[0] == 9][::4]
    yield bytes(perf)
    path = b"/nonexistent/libjvm.so".ljust(32, b"\0")
    perf.features[2] = struct.pack("<IHHi20sB3x", 67, 0x8002, 36 + len(path), -1, b"id", 20) + path
    perf.features[12] = struct.pack("<III", 1, 0, 0) + perf.text("event")
    perf.features[11] = struct.pack("<I", 1) + perf.text("jitstack")
    perf.records = compressed_records(zstd_frame(perf.pack(perf.records))) + [(68, 0, b"")]
    yield bytes(perf)
    yield perf.as_pipe()


def uleb(*numbers):
    return b"".join(bytes([n]) if n < 128 else bytes([n & 127 | 128]) + uleb(n >> 7) for n in numbers)


def made_up_stacks(folder):
    """Makes a recording that claims to be unwound, and returns its stacks, with each kind of frame and of owner."""
    perf = PerfFile(made_up_recording(folder, "unwound.data", 7))
    perf.attrs = [(attr[:56] + b"jitstack" + struct.pack("<Q", 1) + attr[72:], ids) for attr, ids in perf.attrs]
    (folder / "unwound.data").write_bytes(bytes(perf))
    [start] = struct.unpack_from("<Q", made_up_dump(7), 24)
    by_address = uleb(0, 4 | 1, CODE + 0x109)
    in_code = uleb(0, 8 | 16, 0, 1, start, 10 - start, CODE, 4, 0) + uleb(0, 2, start, 1, 5, 3)
    side = uleb(0, 32, 0, 7, 0, 3) + b"ruby\0\0\1"
    gap = uleb(0, 128 | 64, CODE, 0, 3) + b"jvm\0[gap]\0"
    stacks = [b"\x10\0" + by_address + in_code + side + gap, b"\x31\2\4\2", b"\0"] * 3
    return zstd_frame(b"JSTK" + struct.pack("<IQ", 1, 1) + b"".join(uleb(len(stack)) + stack for stack in stacks))


def take_uleb(data, at):
    end = next(i for i in range(at, len(data)) if data[i] < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at:end])), end


def with_origins(method):
    """A method's record, as if Kotlin had inlined a function at each of its rows."""
    at = take_uleb(method, 24)[1]
    for _ in ("name", "signature", "file"):
        at = method.index(0, at) + 1
    for _ in ("start line", "start column", "row count"):
        rows, at = take_uleb(method, at)
    for _ in range(3 * rows):
        at = take_uleb(method, at)[1]
    texts = b"\0Util.kt\0UtilKt.tax\0"
    return method[:at] + bytes([len(texts)]) + texts + bytes([1, 9, 1, 4]) * rows


def with_later_records(data):
    """A kept journal with the records and fields that agents have learned to write since."""
    journal = FramedFile(data)
    start, last = journal.records[0][1], journal.records[-1][1]
    ids = {struct.unpack_from("<Q", body)[0] >> 32 << 32 for kind, _, body in journal.records if kind == METHOD}
    text = f"{SCRIPT}//# sourceMappingURL=data:application/json;base64,{base64.b64encode(json.dumps(MAP).encode()).decode()}"
    journal.records = [
        (END, start, struct.pack("<QII", last, 3, 28)),
        (STACK_BASE, start, struct.pack("<QI", 0x7FFC00000000, 64) + bytes(64)),
        *((SCRIPT_RECORD, start, struct.pack("<QQQ3B", first, 1, 1, 0, 0, 20) + f"/tmp/app/cart.js\0{text}\0".encode())
          for first in sorted(ids)[:4]),
        *((kind, time, with_origins(body) if kind == METHOD else body) for kind, time, body in journal.records)]
    return bytes(journal)


def hsperfdata():
    entries = b""
    for name, value in (b"java.vm.name", b"OpenJDK"), (b"sun.rt.jvmCapabilities", b"1100"):
        entries += struct.pack("<III4xI32s12s", 64, 20, 12, 52, name, value)
    return struct.pack("<I4B16xII", 0xC0C0FECA, 1, 2, 0, 1, 32, 2) + entries


def add_kept_recordings(folder, seeds):
    for name in kept.NAMES:
        recording, dump, journal = kept.unpack(name, folder)
        seeds["perf_data"] += shapes_of_recording(recording.read_bytes())
        seeds["jitdump"].append(dump.read_bytes())
        seeds["journal"] += [journal.read_bytes(), with_later_records(journal.read_bytes())]
        recording.rename(folder / f"{dump.stem.removeprefix('jit-')}.data")


def text_seeds():
    lines = "".join(f"{CODE + 0x100 * i:x} 48 {name}\n" for i, name in enumerate(NAMES))
    text, line = json.dumps(MAP), json.dumps(SAMPLE) + "\n"
    index = {"sections": [{"offset": {"line": i, "column": i}, "map": MAP} for i in range(2)]}
    urls = ["app.js.map", "file:///./x/../app%2Ejs.map",
            "data:application/json," + text.replace(" ", "").replace('"', "%22"),
            "data:application/json;base64," + base64.b64encode(text.encode()).decode()]
    folded = "main;a_[j];[unknown];b (c.js:1)_[i] 12\nmain;{closure} 3\r\n\n[truncated];k_[k] 1.5\n"
    seeds = {
        "perf_map": [lines, "\ufeff" + lines.replace("\n", "\r\n") + f"0x{CODE:x} 0x0 half"],
        "source_map": [text, json.dumps(index), "\ufeff)]}'\n" + text],
        "script": [f"{SCRIPT}//# sourceMappingURL={url}\n" for url in urls],
        "smap": SMAPS,
        "stored": [line * 2, folded],
    }
    seeds = {target: [seed.encode() for seed in texts] for target, texts in seeds.items()}
    seeds["stored"] += [gzip.compress(line.encode(), mtime=0), folded.encode("utf-16")]
    return seeds


def fill(folder):
    for name in ("root", "alone"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "root/app.js").write_text(SCRIPT)
    (folder / "root/app.js.map").write_text(json.dumps(MAP))
    for pid in (7, 9):
        (folder / f"jit-{pid}.dump").write_bytes(made_up_dump(pid))
    made_up_recording(folder, "mapped.data", 8)
    made_up_recording(folder, "scripted.data", 9)
    seeds = text_seeds() | {
        "perf_data": [made_up_recording(folder, "7.data", 7, *options) for options in ((">",), ("<", False), ("<",))],
        "jitdump": [made_up_dump(7), made_up_dump(7, ">"), made_up_dump(7, pad=0xDEADBEEF)],
        "journal": [],
        "stacks": [made_up_stacks(folder)],
        "hsperfdata": [hsperfdata()],
        "core": [small_core(folder / "root"), small_core(folder / "root", with_files=False)],
        "vm_memory": [bytes([i]) + random.Random(i).randbytes(4 + i % 7 * 12) for i in range(90)] +
        [bytes([i, 255]) for i in range(4)],
    }
    add_kept_recordings(folder, seeds)
    # A dump that is found here has no journal beside it.
    for dump in folder.glob("jit-*.dump"):
        (folder / "alone" / dump.name).unlink(missing_ok=True)
        (folder / "alone" / dump.name).symlink_to(f"../{dump.name}")
    for target, inputs in seeds.items():
        (folder / "seeds" / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / "seeds" / target / str(number)).write_bytes(data)


if __name__ == "__main__":
    fill(Path(sys.argv[1]))
