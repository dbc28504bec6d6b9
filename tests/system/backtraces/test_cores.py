"""`jitstack bt` on the kernel's cores of real runtimes, which had no agent."""

import mmap
import random
import re
import resource
import shutil
import struct

import pytest
import support
from support import case, jitstack, names, run
from support.backtraces import (VERSIONS, assert_same_frames, backtraces, hanging, make_core, managed, runtime_of, thread_in,
                                trouble)

USUAL_CORES = {(8, "abort"), (25, "segfault"), (24, "abort"), (26, "segfault"), ("3.1", "abort"), ("4.0", "segfault")}


@pytest.mark.parametrize("language, version, cause", [
    case((version, cause) in USUAL_CORES, language, version, cause)
    for language, versions in VERSIONS.items() for version in versions for cause in ("segfault", "abort")])
def test_a_core_has_the_frames_and_lines_of_the_runtimes_own_trace(folder, language, version, cause):
    core, trace = make_core(folder, trouble(folder, language, version, ["--yjit"] * (language == "ruby")), cause)
    threads = backtraces(core)
    thread = thread_in(threads, "trouble_in_c")
    assert_same_frames(managed(thread), trace, version)
    assert names(thread).index("trouble_in_c") < thread["frames"].index(managed(thread)[0])
    assert all(each["end"] == "root" for each in threads)
    assert [each for each in threads if "signal" in each] == threads[:1]
    if cause == "segfault":
        assert thread is threads[0] and thread.get("handled_signal", thread["signal"]) == "SIGSEGV"
        assert thread["fault_address"] == "0x10"
    else:
        assert threads[0]["signal"] == "SIGABRT"
    assert any(name.endswith("idle") for each in threads for name in names(each))
    if language == "ruby":
        assert "fiber" in thread_in(threads, "park")


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    """Gives a language's core after a segfault, and its trace. Each is made once."""
    folder, made = tmp_path_factory.mktemp("cores"), {}

    def core_of(language):
        if language not in made:
            (folder / language).mkdir(exist_ok=True)
            made[language] = make_core(folder / language, trouble(folder / language, language))
        return made[language]

    yield core_of
    shutil.rmtree(folder)


shares_cores = pytest.mark.xdist_group("cores")


@shares_cores
def test_the_text_has_the_crash_first_and_groups_equal_stacks(cores):
    text = jitstack("bt", cores("java")[0]).stdout
    groups = text.split("\n\n")
    assert re.match(r'Thread \d+ "main" crashed with SIGABRT, while handling SIGSEGV at address 0x10\n', text)
    for wanted in (r"native +trouble_in_c at \S+/trouble.c:\d+ in trouble.so", "-- a signal came here --",
                   r"jvm inlined +Trouble.check\(int\) at Trouble.java:19 \[c2\]", r"jvm compiled +Trouble.order\(int,int\)",
                   r"jvm interpreted +Trouble.serve\(int,int\) at Trouble.java:31", "jvm stub +call_stub"):
        assert re.search(wanted, groups[0]), wanted
    assert [group.count("Thread ") for group in groups if "Trouble.idle" in group] == [3]


@shares_cores
def test_rubys_frames_have_their_types(cores):
    types = {frame["name"]: frame["type"] for frame in managed(backtraces(cores("ruby")[0])[0])[::-1]}
    assert types.items() >= {"Kernel#act": "C function", "Object#save": "method", "rescue in Object#main": "rescue",
                             "<main>": "top"}.items()
    assert {"block", "eval"} <= {frame["type"] for frame in managed(backtraces(cores("ruby")[0])[0])}


def segments(core):
    """Each stored part of memory, as its address, its offset in the file and its size."""
    start, count = struct.unpack_from("<Q", core, 32)[0], struct.unpack_from("<H", core, 56)[0]
    headers = struct.iter_unpack("<IIQQQQQQ", core[start:start + 56 * count])
    return [(address, offset, size) for kind, _, offset, address, _, size, _, _ in headers if kind == 1 and size]


@shares_cores
def test_a_cut_core_gives_what_it_can(folder, cores):
    core = shutil.copy(cores("js")[0], folder)
    whole = backtraces(core)
    with open(core, "r+b") as file:
        # The first thread's stack is at the end, and those of the others well before it.
        file.truncate(segments(file.read(1 << 20))[-2][1] - (1 << 20))
        done = jitstack("bt", core)
        cut = backtraces(core)
        assert "is cut" in done.stderr and "trouble_in_c" in done.stdout
        assert cut[0]["end"] == "unreadable" and [each["tid"] for each in cut] == [each["tid"] for each in whole]
        file.truncate(100)
    assert jitstack("bt", core, check=False).returncode == 1


def test_files_are_checked_and_found_under_symfs(folder):
    """The program is a copy of Node without a symbol table, whose code is all Sparkplug's."""
    node, root = folder / "node", folder / "root"
    run("strip", "-o", node, runtime_of("js"))
    libraries = f"LD_LIBRARY_PATH={runtime_of('js').resolve().parents[1] / 'lib'}"
    command = trouble(folder, "js", None, ["--always-sparkplug", "--no-opt"], node)
    core, trace = make_core(folder, ["env", libraries, *command])
    before = backtraces(core)
    assert_same_frames(managed(before[0]), trace)
    assert managed(before[0])[0]["tier"] == "sparkplug"
    (root / folder.relative_to("/")).mkdir(parents=True)
    for file in (node, folder / "trouble.node"):
        file.rename(root / file.relative_to("/"))
    run("cc", "-shared", "-fPIC", support.PROGRAMS / "trouble/trouble.c", "-o", folder / "trouble.node")
    without = jitstack("bt", core)
    assert "trouble.node: the file has changed" in without.stderr and "trouble_in_c" not in without.stdout
    assert backtraces("--symfs", root, core) == before


@pytest.mark.parametrize("language", [case(language == "ruby", language) for language in VERSIONS])
def test_a_core_that_gdb_wrote(folder, language):
    with hanging(folder, trouble(folder, language)) as (process, trace):
        run("gdb", "-batch", "-nx", "--readnever", "-p", process.pid, "-ex", "gcore made", cwd=folder)
    threads = backtraces(folder / "made")
    assert_same_frames(managed(thread_in(threads, "trouble_in_c")), trace)


HUGE = (2**31 - 1, 2**31 - 1 << 32, 2**63 - 1, 2**64 - 1)


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def pages_read(folder, core):
    """The offsets of the core's single pages that bt reads, which hold the stacks and the VM's structures."""
    spy = folder / "read_spy.so"
    run("cc", "-shared", "-fPIC", support.PROGRAMS / "native/read_spy.c", "-o", spy)
    said = run("env", f"LD_PRELOAD={spy}", f"SPY_ON={core}", support.JITSTACK, "bt", core).stderr
    return sorted(set(map(int, re.findall(r"(?m)^page (\d+)$", said))))


@shares_cores
@pytest.mark.parametrize("language, rounds", [case(rounds == 8, language, rounds)
                                              for language in VERSIONS for rounds in (8, 300)])
def test_overwritten_structures_give_no_crash_and_no_hang(folder, cores, language, rounds):
    core = folder / "core"
    run("cp", "--sparse=always", cores(language)[0], core)
    pages, whole, changed = pages_read(folder, core), jitstack("bt", core).stdout, 0
    with open(core, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        stored = segments(memory)
        words = [(offset, address + offset - start) for page in pages for address, start, size in stored
                 if start <= page < start + size for offset in range(page, page + 4096, 8) if any(memory[offset:offset + 8])]
        for seed in range(rounds):
            chance = random.Random(seed)
            chosen = chance.sample(words, len(words) // chance.choice((10, 100, 1000)))
            saved = [(offset, memory[offset:offset + 8]) for offset, _ in chosen]
            for offset, address in chosen:
                cycle = address - chance.randrange(0, 64, 8) + chance.randrange(2)
                values = (cycle, chance.choice(words)[1], chance.getrandbits(64), *HUGE)
                struct.pack_into("<Q", memory, offset, chance.choice(values))
            done = jitstack("bt", core, check=False, preexec_fn=cap_resources)
            assert done.returncode == 0, (seed, done.stderr)
            changed += done.stdout != whole
            for offset, old in saved:
                memory[offset:offset + 8] = old
    assert changed > rounds // 2
