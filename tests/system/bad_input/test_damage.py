"""No damage to any file of a recording crashes or hangs the converter."""

import collections
import functools
import os
import random
import struct
import sys
from pathlib import Path

import pytest
import support
from support import ROOT, TESTS, case, jitstack, kept, run
from support.capped import capped

SANITIZED_BUILD = Path(os.environ.get("JITSTACK_SANITIZED_BUILD", ROOT / "build-sanitized"))
SEED = int(os.environ.get("JITSTACK_SEED", 1))
COMMANDS = [*(("convert", "-f", name, "-o", "../out", ".")
              for name in ("jsonl", "jsonl", "folded", "html", "pprof", "firefox")),
            ("report", "."), ("inject", "-i", ".", "-o", "../out")]
EXTREMES = [0, 1, 8, 0x7F, 0xFFFF, 2**31 - 1, 2**31, 2**32 - 1, 2**40, 2**63 - 1, 2**63, 2**64 - 1]


def damaged(data, chance):
    """Headers and tables lie at a file's ends, so those get more than their share."""
    def place():
        near = chance.randrange(min(len(data), chance.choice([128, 4096])))
        return chance.choice([near, len(data) - 1 - near, *(chance.randrange(len(data)) for _ in range(3))])

    if chance.random() < 0.2:
        return data[:place()]
    result = bytearray(data)
    for _ in range(chance.choice([1, 1, 3, 10, 100])):
        size, at = chance.choice([1, 2, 4, 8, 8, 64, 4096]), place()
        at -= at % min(size, 8)
        patch = chance.choice([chance.randbytes(size), struct.pack("Q", chance.choice(EXTREMES)) * (size // 8 + 1),
                               data[(start := place()):start + size]])[:min(size, len(data) - at)]
        result[at:at + len(patch)] = patch
    return result


def damage_each_in_turn(recording, rounds):
    chance, outcomes = random.Random(SEED), collections.Counter()
    paths = sorted(path for path in recording.rglob("*") if path.is_file() and path.stat().st_size)
    for number in range(rounds):
        path = paths[number % len(paths)]
        whole = path.read_bytes()
        path.write_bytes(damaged(whole, chance))
        outcomes[capped(*chance.choice(COMMANDS), cwd=recording).returncode] += 1
        path.write_bytes(whole)
        assert {entry.name for entry in recording.parent.glob("out*")} <= {"out", "out.jit"}
    print(f"{len(paths)} files, {outcomes[0]} conversions, {outcomes[1]} refusals")
    assert outcomes[0] > rounds / 2


@pytest.mark.parametrize("name, rounds", [case(rounds < 1000, name, rounds) for name in kept.NAMES
                                          for rounds in (300, 1000)])
def test_a_kept_recording(folder, name, rounds):
    kept.unpack(name, folder / "recording")
    damage_each_in_turn(folder / "recording", rounds)


@pytest.mark.parametrize("program, rounds", [case(True, "minijit", 100),
                                             *(case(False, name, 1000) for name in ("minijit", "java", "node", "ruby"))])
def test_a_whole_recording_with_its_native_files(folder, minijit, program, rounds):
    command = {
        "minijit": lambda: ["sh", "-c", f"{minijit} 20 5 0.1; {minijit} 20 5 0.1 map"],
        "java": lambda: [*support.compile_java(folder, support.java(), "Hot"), "Hot", 1],
        "node": lambda: [support.node(), kept.KEPT / "cart.js"],
        "ruby": lambda: [support.ruby("3.4"), "--yjit", kept.KEPT / "cart.rb"],
    }[program]()
    jitstack("record", "-o", "recording", "--", *command, cwd=folder)
    support.remove_perf_maps(support.samples_of(folder, "recording"))
    damage_each_in_turn(folder / "recording", rounds)


@pytest.fixture
def workspace(folder):
    run(sys.executable, TESTS / "fuzz/workspace.py", folder)
    return folder


@functools.cache
def fuzzer_of(build):
    if run("make", "-q", "--old-file=config.h", "-C", build, "tests/fuzz/fuzz", check=False).returncode:
        raise support.Missing(f"{build}/tests/fuzz/fuzz is missing or out of date: scripts/test --sanitize builds it")
    return build / "tests/fuzz/fuzz"


def replay(build, target, paths, workspace, beside=()):
    done = run(*beside, fuzzer_of(build), target, *paths, cwd=workspace, check=False)
    assert done.returncode == 0, done.stderr[done.stderr.rfind("replaying"):]
    assert done.stderr.count("replaying") == len(paths) > 0
    return done


TARGETS = ["perf_data", "stacks", "jitdump", "journal", "perf_map", "source_map", "script", "stored", "core", "smap",
           "hsperfdata"]


@pytest.mark.parametrize("target", TARGETS)
def test_the_fuzzers_seeds_under_sanitizers(workspace, target):
    assert replay(SANITIZED_BUILD, target, list(workspace.glob(f"seeds/{target}/*")), workspace).stdout


def test_every_fuzz_target_is_tested():
    assert set(run(fuzzer_of(support.BUILD)).stdout.split()) == {*TARGETS, "vm_memory"}


@pytest.mark.parametrize("target", TARGETS)
def test_a_short_seeded_run_of_the_fuzzer(workspace, target):
    runs = 20000 if target in ("smap", "hsperfdata") else 300
    done = run(fuzzer_of(SANITIZED_BUILD), target, f"-seed={SEED}", f"-runs={runs}", "-timeout=60", "-close_fd_mask=3",
               f"seeds/{target}", cwd=workspace, check=False, env=os.environ | {"ASAN_OPTIONS": "malloc_context_size=4"})
    if done.returncode:
        inputs = [path.read_bytes().hex() for pattern in ("crash-*", "leak-*", "timeout-*", "oom-*")
                  for path in workspace.glob(pattern)]
        pytest.fail(f"{done.stderr[-6000:]}\nThe input, in hexadecimal: {inputs}", pytrace=False)
    assert f"Done {runs} runs" in done.stderr and "NEW" in done.stderr


def test_a_vms_overwritten_memory_under_sanitizers(workspace):
    paths = list(workspace.glob("seeds/vm_memory/*"))
    beside = [sys.executable, TESTS / "fuzz/with_vms.py", "some"]
    counts = replay(SANITIZED_BUILD, "vm_memory", paths, workspace, beside).stdout.splitlines()
    assert len(counts) == 4 and all(int(line.split()[0]) >= 10 for line in counts)


@pytest.mark.parametrize("target", TARGETS)
def test_every_prefix_converts_or_is_refused(workspace, target):
    data = min((path.read_bytes() for path in workspace.glob(f"seeds/{target}/*")), key=len)
    for size in range(len(data)):
        (workspace / f"prefix-{size}").write_bytes(data[:size])
    replay(support.BUILD, target, [f"prefix-{size}" for size in range(len(data))], workspace)
    assert not list(workspace.glob("injected*-??????"))
