"""aarch64. The tests that need qemu run with scripts/test-aarch64, which builds what they use."""

import json
import re
import struct

import pytest
from support import (JITSTACK, Missing, compile_java, convert, java, jitstack, judge_truth, kept, names, perf, run,
                     samples_of)
from support.emulator import CROSS_BUILD, SYSROOT, emulated
from support.small_core import PROCESS, STATUS, elf_core, note, small_core
from support.synthetic import (CALLCHAIN, CODE, CONTEXT_USER, IP, PERIOD, SAMPLE_ID_ALL, TID, TIME, USE_CLOCKID, Dump,
                               Recording)

AGENTS = {"jvm": ".libs/libjitagent.so", "node": "agent/v8/.libs/jitagent.node", "ruby": "agent/ruby/.libs/jitagent.so"}
AARCH64, RISC_V = 183, 243
PID = 1 << 23  # above any real one, whose namespace perf would enter


def records(path, kind):
    return [entry for entry in json.loads(jitstack("dump", "--json", path).stdout)["records"] if entry["kind"] == kind]


def checked_files(folder):
    dump = next(folder.glob("jit-*.dump"))
    for path in (dump, dump.with_suffix(".journal")):
        jitstack("dump", "--check", path)
    return dump, dump.with_suffix(".journal")


# aarch64's files, on any machine

REGISTERS, STACK, ARCHITECTURE, THREAD_POINTER = 1 << 12, 1 << 13, 6, 0x401
NOP = bytes.fromhex("1f2003d5")


class Aarch64Recording(Recording):
    """With `copies`, as from --call-graph dwarf: every register, and each word of the stack, points at the code."""

    def __init__(self, copies=False):
        super().__init__()
        self.copies = copies

    def sample_at(self, time, pid, *addresses):
        chain = [] if self.copies else [CONTEXT_USER, *addresses]
        body = self.pack(f"QIIQQQ{len(chain)}Q", addresses[0], pid, pid, time, 1000, len(chain), *chain)
        if self.copies:
            body += self.pack("44Q", 2, *[addresses[-1]] * 32, addresses[0], 64, *[addresses[-1]] * 8, 64)
        return self.add(9, body)

    def write(self, folder, architecture="aarch64"):
        fields = IP | TID | TIME | CALLCHAIN | PERIOD | (REGISTERS | STACK if self.copies else 0)
        attr = self.pack("IIQQQQQ32xQIi16x", 1, 96, 0, 1000, fields, 0, 1 << SAMPLE_ID_ALL | 1 << USE_CLOCKID,
                         self.copies * (2**33 - 1), self.copies * 64, 1)
        start = 104 + len(attr)
        header = self.pack("8s9Q24x", b"PERFILE2", 104, len(attr), 104, len(attr), start, len(self.records), 0, 0,
                           bool(architecture) << ARCHITECTURE)
        feature = self.pack("QQI64s", start + len(self.records) + 16, 68, 64, architecture.encode())
        (folder / "perf.data").write_bytes(header + attr + self.records + (feature if architecture else b""))


def write_aarch64_recording(folder, copies=False, architecture="aarch64"):
    """`caller` calls on line 20, and returns to line 21. Its last instruction is a call too, and `after` follows it."""
    dump = Dump(PID)
    dump.data = dump.data[:12] + struct.pack("<I", AARCH64) + dump.data[16:]
    dump.lines(10, 0, "leaf.x", 5).load(10, 0, "leaf", code=NOP * 4)
    rows = b"".join(struct.pack("<QII", CODE + 0x100 + offset, line, 0) + b"caller.x\0"
                    for offset, line in ((0, 20), (8, 21), (16, 21)))
    dump.add(2, 10, struct.pack("<QQ", CODE + 0x100, 3) + rows).load(10, 0x100, "caller", code=NOP * 4)
    dump.load(10, 0x110, "after", code=NOP * 4)
    recording = Aarch64Recording(copies).map(1, PID).map(2, PID, str(dump.write(folder)), CODE + 0x20000)
    recording.sample_at(20, PID, CODE + 4, CODE + 0x108, CODE + 0x110).write(folder, architecture)


def write_core(folder, machine):
    status = note(STATUS, struct.pack("<12xH18xI76x34Q8x", 11, PID, *[CODE] * 34))
    status += struct.pack("<III8s8x", 6, 8, THREAD_POINTER, b"LINUX")  # by which lldb knows the system
    core = elf_core(status + note(PROCESS, struct.pack("<24xI12x16s80x", PID, b"program")), [(CODE, 4096, 7, NOP * 1024)])
    (folder / "core").write_bytes(core[:18] + struct.pack("<H", machine) + core[20:])
    return folder / "core"


def test_aarch64_callchains_convert_with_the_lines_of_their_calls(folder):
    write_aarch64_recording(folder)
    [sample], said = convert(folder)
    assert [(frame["name"], frame["line"]) for frame in sample["frames"]] == [("leaf", 5), ("caller", 20), ("caller", 21)]
    assert sample["end"] == "callchain" and "x86" not in said


@pytest.mark.parametrize("architecture", ["aarch64", ""], ids=["named", "left-to-the-dump"])
def test_inject_makes_aarch64_files_that_perf_reads(folder, architecture):
    write_aarch64_recording(folder, architecture=architecture)
    jitstack("inject", "-i", "perf.data", "-o", "injected.data", cwd=folder)
    [file] = folder.glob("injected.data.jit/*")
    assert "AArch64" in run("readelf", "-h", file).stdout and NOP * 4 in file.read_bytes()
    assert "_frame" not in run("readelf", "-S", file).stdout
    said = perf(folder, "script", "-i", "injected.data", "--no-inline", "-F", "ip,sym,srcline").stdout
    assert re.findall(r" (\w+)\n +(\S+:\d+)", said) == [("leaf", "leaf.x:5"), ("caller", "caller.x:20"),
                                                        ("caller", "caller.x:21")]


@pytest.mark.parametrize("language", ["java", "js"])
def test_a_kept_aarch64_recording_unwinds_to_its_call_graph(folder, language):
    kept.unpack(f"aarch64/{language}", folder)
    window = json.loads((folder / "window.json").read_text())
    del window["cpu"]  # it has few of its samples
    (folder / "window.json").write_text(json.dumps(window))
    judge_truth(folder, samples_of(folder), "--need", 100)


def test_an_aarch64_stack_copy_is_told_by_its_registers_if_the_recording_was_cut_short(folder):
    write_aarch64_recording(folder, copies=True, architecture="")
    [sample], said = convert(folder)
    assert names(sample)[0] == "leaf" and "can be unwound" not in said


def test_another_architectures_stack_copy_gives_its_top_frame_and_inject_keeps_it(folder):
    write_aarch64_recording(folder, copies=True, architecture="riscv64")
    jitstack("inject", "-i", "perf.data", "-o", "injected.data", cwd=folder)
    for data in ("perf.data", "injected.data"):
        [sample], said = convert(folder, data)
        assert (names(sample), sample["end"]) == (["leaf"], "no-unwind-info")
        assert "only x86-64 and aarch64 stack copies can be unwound" in said


def test_annotate_shows_aarch64_instructions_or_says_that_it_cannot(folder):
    write_aarch64_recording(folder)
    said = jitstack("annotate", "leaf", cwd=folder).stdout
    assert "cannot disassemble ELF machine 183" in said or said.count("nop") == 4, said


def test_bt_reads_an_aarch64_core_and_refuses_another_architectures(folder):
    assert f"{CODE:x}" in jitstack("bt", "-f", "jsonl", write_core(folder, AARCH64)).stdout
    done = jitstack("bt", write_core(folder, RISC_V), check=False)
    assert (done.returncode, done.stdout) == (1, "") and "only the cores of x86-64 and aarch64 processes" in done.stderr


# aarch64's programs, under qemu

HOT = """function leaf(x) {
  return (x % 1000003) + 1;
}
function hot(x) {
  for (let i = 0; i < 1e4; i++) x = leaf(x) + i;
  return x;
}
for (let i = 0; i < 3000; i++) hot(1);
console.log("done");
"""


def both_convert_alike(folder, *arguments):
    ours = jitstack("convert", *arguments, cwd=folder, text=False)
    theirs = emulated(CROSS_BUILD / "jitstack", "convert", *arguments, cwd=folder, text=False)
    assert ours.stdout and (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)


def stacks_in(folder, name):
    """Checks an agent's files, and converts a sample at each instruction of the last code of that name."""
    dump, journal = checked_files(folder)
    assert struct.unpack_from("<I", dump.read_bytes(), 12) == (AARCH64,)
    assert "kind=unwinding" in jitstack("dump", dump).stdout and records(journal, "facts")
    load = [load for load in records(dump, "load") if name in load["name"]][-1]
    start, pid = int(load["address"], 16), load["pid"]
    recording = Aarch64Recording().map(1, pid, start=start, size=load["size"]).map(2, pid, str(dump), 0x1000, 0x1000)
    for offset in range(0, load["size"], 4):
        recording.sample_at(load["time"] + 1, pid, start + offset)
    recording.write(folder)
    both_convert_alike(folder, "-f", "jsonl")
    return {tuple((frame["name"], frame.get("line")) for frame in sample["frames"]) for sample in samples_of(folder)}


@pytest.mark.full
def test_the_agent_in_an_aarch64_jvm_gives_lines_and_inlined_methods(folder):
    compile_java(folder, java(), "Hot")
    done = emulated(SYSROOT / "usr/lib/jvm/default-java/bin/java", f"-agentpath:{CROSS_BUILD / AGENTS['jvm']}",
                    "-Xcheck:jni", "-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                    "-XX:CompileCommand=compileonly,Hot::*", "Hot", 1, cwd=folder)
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert (("Hot.loop", 6), ("Hot.größe𝒜", 11), ("Hot.lambda$main$0", 15)) in stacks_in(folder, "Hot.lambda$main")


@pytest.mark.full
def test_the_agent_in_an_aarch64_node_gives_lines_and_inlined_functions(folder):
    (folder / "hot.js").write_text(HOT)
    done = emulated(SYSROOT / "usr/bin/node", "-r", CROSS_BUILD / AGENTS["node"], "hot.js", cwd=folder)
    assert (done.stdout, done.stderr) == ("done\n", "")
    assert (("leaf", 2), ("hot", 5)) in stacks_in(folder, "*hot")


@pytest.mark.full
def test_on_aarch64_inject_and_annotate_work(folder):
    write_aarch64_recording(folder)
    files = []
    for command in ([JITSTACK], ["qemu-aarch64", "-L", SYSROOT, CROSS_BUILD / "jitstack"]):
        run(*command, "inject", "-i", "perf.data", "-o", "injected.data", cwd=folder)
        files.append([path.read_bytes() for path in (folder / "injected.data", *folder.glob("injected.data.jit/*"))])
    assert files[0] == files[1]
    assert emulated(CROSS_BUILD / "jitstack", "annotate", "leaf", cwd=folder).stdout.count("nop") == 4


@pytest.mark.full
@pytest.mark.parametrize("name", kept.NAMES)
def test_on_aarch64_recordings_of_x86_64_convert_as_they_do_there(folder, name):
    kept.unpack(name, folder)
    for form in ("jsonl", "folded", "script", "html", "svg", "pprof", "firefox", "speedscope", "trace"):
        both_convert_alike(folder, "-f", form)


@pytest.mark.full
def test_on_aarch64_cores_of_x86_64_read_as_they_do_there(folder):
    (folder / "core").write_bytes(small_core(folder))
    command = ["bt", "--symfs", folder, folder / "core"]
    said = emulated(CROSS_BUILD / "jitstack", *command).stdout
    assert "middle" in said and said == jitstack(*command).stdout


@pytest.mark.full
def test_an_aarch64_plt_beside_thread_local_descriptors_has_objdumps_names(folder):
    library = SYSROOT / "usr/lib/jvm/default-java/lib/server/libjvm.so"
    if not library.exists():
        raise Missing("there is no aarch64 sysroot: scripts/test-aarch64 makes it")
    listing = run("aarch64-linux-gnu-objdump", "-d", "-j", ".plt", library).stdout
    entries = re.findall(r"^(\w+) <([a-z]\w*@plt)>:", listing, re.M)
    recording = Aarch64Recording().map(1, PID, str(library), size=library.stat().st_size)
    for address, _ in entries:
        recording.sample_at(2, PID, CODE + int(address, 16))
    recording.write(folder)
    assert entries and [names(sample)[0] for sample in samples_of(folder)] == [name for _, name in entries]
