"""Native frames: names, lines, inlines, debug files, and unwinding without frame pointers."""

import os
import re

import pytest
from support import PROGRAMS, STACK_COPIES, convert, jitstack, names, perf_script_samples, record, run, samples_of, share
from support.synthetic import Recording

pytestmark = pytest.mark.usefixtures("sampling")
SOURCE = PROGRAMS / "native/native.cc"


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if line.endswith(comment))


def build(folder, *flags):
    run("c++", "-O2", "-fomit-frame-pointer", *flags, SOURCE, "-o", folder / "native")
    return folder / "native"


def assert_has_lines(samples):
    expected = [("inlined_loop", "inlined"), ("shop::Cart::total", "compiled"), ("on_signal", "compiled")]
    hot = [sample["frames"] for sample in samples if names(sample)[0] == "inlined_loop"]
    assert len(hot) > 20
    for frames in hot:
        assert [(frame["name"], frame["kind"]) for frame in frames[:3]] == expected
        assert [frame["line"] for frame in frames[1:3]] == [line_of("the inlined call"), line_of("the handler's call")]
        assert frames[0]["file"] == str(SOURCE) and frames[0]["module"] == "native"


def test_the_same_frames_as_perf_script(folder):
    record(folder, [build(folder)], *STACK_COPIES, rate=1999)
    ours, theirs = samples_of(folder), perf_script_samples(folder, "perf.data")
    assert len(ours) == len(theirs)

    def own_frames(sample):
        """Libraries have several names for one function, and perf misnames PLT entries, so those are left out."""
        return [(depth, frame["name"]) for depth, frame in enumerate(sample)
                if frame.get("module") == "native" and frame["kind"] != "stub"]

    def agree(pair):
        physical = [frame for frame in pair[0]["frames"] if frame["kind"] != "inlined"]
        other = names(pair[1])
        return len(physical) == len(other) and all(other[depth] == name for depth, name in own_frames(physical))

    finished = [pair for pair in zip(ours, theirs) if names(pair[1])[-1:] == ["_start"] and "main" in names(pair[1])]
    assert share(finished, agree) > 99.5 and len(finished) > len(ours) / 2
    assert share(ours, lambda sample: sample["end"] == "root") > 99
    tops = [sample["frames"][0] for sample in ours if "main" in names(sample)]
    assert any(top.get("module") == "[vdso]" for top in tops)
    assert any("on_signal" in names(sample) and "descend" in names(sample) for sample in ours)


@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,now,-z,ibtplt"]])
def test_plt_entries_are_named(folder, flags):
    """Few real samples fall there, so this recording is written by hand."""
    program = build(folder, "-fPIE", "-pie", *flags)
    entry = int(re.search(r"(\w+) <strlen@plt>:", run("objdump", "-d", program).stdout)[1], 16)
    [sample] = samples_of(Recording().map(1, 7, str(program)).sample(5, 7, entry).write(folder))
    assert [(frame["name"], frame["kind"]) for frame in sample["frames"]] == [("strlen@plt", "stub")]


def test_lines_and_inlines_from_the_file_itself(folder):
    record(folder, [build(folder, "-g")], *STACK_COPIES)
    assert_has_lines(samples_of(folder))
    assert "shop::Cart::total;inlined_loop " in jitstack("convert", cwd=folder).stdout


@pytest.mark.parametrize("by", ["build ID", "debug link"])
def test_lines_from_a_separate_debug_file(folder, by):
    program = build(folder, "-g")
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    debug = folder / (f"root/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
                      if by == "build ID" else "root/../n.dbg")
    debug.parent.mkdir(parents=True, exist_ok=True)
    (folder / "root").mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug}"] if by == "debug link" else []), program)
    record(folder, [program], *STACK_COPIES)
    assert_has_lines(samples_of(folder, "--symfs", "root"))
    assert "inlined_loop" in jitstack("convert", "--symfs", "root", "--debug-files", cwd=folder).stdout


def program_names(samples):
    return {frame["name"] for sample in samples for frame in sample["frames"] if frame.get("module") == "native"}


@pytest.mark.parametrize("options", [["-g"], ["-g", "--buildid-mmap"], ["-g", "-z"]])
def test_a_rebuilt_file_gives_no_names(folder, options):
    record(folder, [build(folder)], *options)
    (folder / "native").rename(folder / "old")
    build(folder, "-O0")
    samples, said = convert(folder)
    assert program_names(samples) == {"[unknown]"} and f"{folder}/native: the file has changed" in said


def test_perfs_build_id_cache_has_the_old_file(folder):
    record(folder, [build(folder)])
    run("perf", "--buildid-dir", folder / "cache", "buildid-cache", "--add", folder / "native")
    (folder / "native").unlink()
    samples, _ = convert(folder, env=os.environ | {"PERF_BUILDID_DIR": str(folder / "cache")})
    assert "shop::Cart::total" in program_names(samples)


def test_kernel_frames_are_named(folder):
    if os.geteuid():
        pytest.skip("only root may sample the kernel")
    record(folder, ["dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=500000"])
    frames = [frame for sample in samples_of(folder) for frame in sample["frames"] if frame["runtime"] == "kernel"]
    assert share(frames, lambda frame: frame["name"] != "[unknown]") > 99
    assert any("read" in frame["name"] for frame in frames)


def test_deep_stacks_are_truncated_and_the_advised_copy_size_cures_them(folder):
    record(folder, [build(folder), "deep"], "--call-graph", "dwarf,8192")
    samples, said = convert(folder)
    assert 35 < share(samples, lambda sample: sample["end"] == "truncated") < 65
    graph = jitstack("convert", cwd=folder).stdout.splitlines()
    under_root = sum(int(line.split()[-1]) for line in graph if line.startswith("[truncated];"))
    assert under_root == sum(sample["end"] == "truncated" for sample in samples)

    size = re.search(r"truncated; `--call-graph dwarf,(\d+)` would cure", said)[1]
    record(folder, [folder / "native", "deep"], "--call-graph", f"dwarf,{size}", "-z")
    assert int(size) < 40000 and share(samples_of(folder), lambda sample: sample["end"] == "root") > 99


def test_kernel_symbols_are_cached_for_this_boot_only(folder):
    if os.geteuid():
        pytest.skip("only root may sample the kernel")
    record(folder, ["dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=100000"])
    environment = os.environ | {"XDG_CACHE_HOME": str(folder)}
    first, _ = convert(folder, env=environment)
    cache = folder / "jitstack-kallsyms"
    assert cache.stat().st_mode & 0o777 == 0o600 and convert(folder, env=environment)[0] == first
    cache.write_text("x" + cache.read_text()[1:].replace("read", "stale"))
    assert convert(folder, env=environment)[0] == first
