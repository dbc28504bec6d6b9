#!/usr/bin/env python3
"""Makes the recordings in aarch64/ anew, on the machine of `scripts/test-aarch64 --truth`.

Each is of a program with a known call graph, and is cut down as make.py does. It keeps samples that are in the
program's own compiled code, and whose stacks need no library's file.
"""

import shutil
import tarfile
from pathlib import Path

import make
from make import FOLDER, HERE, FramedFile, PerfFile, support
from support import emulator

SAMPLES, STACK_BYTES = 150, 4096
NOP, CALL = bytes.fromhex("1f2003d5"), bytes.fromhex("00013fd6")


def choose(samples):
    own = []
    for sample in samples:
        names, top = support.names(sample), sample["frames"][0]
        roots = [depth for depth, name in enumerate(names) if name.endswith("truth_main")]
        is_own = roots and all("truth_" in name and name != "truth_hop" for name in names[:roots[0]])
        if is_own and top["kind"] in ("compiled", "inlined"):
            own.append(sample)
    return {sample["time"]: sample for sample in own[::len(own) // SAMPLES][:SAMPLES]}


def keep(language):
    program = emulator.build_truth(language, FOLDER)
    emulator.run_script(FOLDER, f"jitstack record -F 1999 --keep-stacks -o rec -- {program} 4")
    recording = FOLDER / "rec"
    chosen = choose(support.samples_of(FOLDER, "rec"))
    for packed in recording.glob("jit-*.zst"):
        support.run("zstd", "-d", packed)
    dump_path, = recording.glob("jit-*.dump")
    paths = [recording / "perf.data", dump_path, dump_path.with_suffix(".journal")]
    files = [PerfFile(paths[0].read_bytes()), *(FramedFile(path.read_bytes()) for path in paths[1:])]
    words = make.cut_recording(files[0], chosen, "aarch64", STACK_BYTES)
    make.cut_journal(files[2], make.cut_dump(files[1], words), chosen.values())
    make.blank_foreign_code(files[1], words, b"truth_", NOP, CALL)
    for path, file in zip(paths, files):
        path.write_bytes(bytes(file))
    with tarfile.open(HERE / f"aarch64/{language}.tar.xz", "w:xz", format=tarfile.USTAR_FORMAT) as archive:
        for path in (*paths, FOLDER / "truth/graph.json", FOLDER / "truth/window.json"):
            archive.add(path, Path(path).name, filter=make.anonymous)


if __name__ == "__main__":
    for name in ("java", "js"):
        FOLDER.mkdir()
        try:
            keep(name)
        finally:
            shutil.rmtree(FOLDER)
