"""jitstack inject, judged by stock perf and binutils."""

import re

import pytest
from support import (STACK_COPIES, build_truth, java, java_agent, jitstack, judge_minijit, judge_truth, names, perf,
                     perf_script_samples, record, remove_perf_maps, run, samples_of, share)
from support.synthetic import CODE, Dump, Recording


def inject(folder):
    jitstack("inject", "--jit", "-f", "-i", "perf.data", "-o", "out.data", cwd=folder)
    return perf_script_samples(folder, "out.data")


@pytest.mark.parametrize("mode, options", [("plain", "-g"), ("move", "-g"), ("fork", "-g"), ("no-marker", "-g -z"),
                                           ("plain", "-g --threads"), ("plain", "-g --buildid-mmap -e page-faults"),
                                           ("plain", " ".join(STACK_COPIES))])
def test_perf_script_passes_the_judge(folder, minijit, mode, options):
    record(folder, [minijit, 200, 50, 1 if "page-faults" in options else 0.4, mode], *options.split(), rate=2000)
    samples = inject(folder)
    assert len(samples) == len(samples_of(folder))
    judge_minijit(folder, samples, "--names-only")


def test_pipes_in_and_out(folder, minijit):
    piped = run("perf", "record", "-qN", "-k1", "-g", "-e", "cpu-clock", "-o", "-", minijit, 200, 50, 0.3, cwd=folder,
                text=False)
    (folder / "piped.data").write_bytes(jitstack("inject", "-j", input=piped.stdout, cwd=folder, text=False).stdout)
    jitstack("inject", "-i", "-", "-o", "out.data", input=piped.stdout, cwd=folder, text=False)
    for output in ("piped.data", "out.data"):
        judge_minijit(folder, perf_script_samples(folder, output), "--names-only")


def test_other_records_and_features_are_kept_and_the_input_is_unchanged(recording):
    def counts(data):
        found = dict(re.findall(r"(\w+) events: +(\d+)", perf(recording, "report", "--stats", "-i", data).stdout))
        return {kind: count for kind, count in found.items() if kind not in ("TOTAL", "MMAP2", "FINISHED_ROUND")}

    def header(data):
        lines = perf(recording, "report", "--header-only", "-I", "-i", data).stdout.splitlines()
        return [line for line in lines if not re.search("captured on|offset|data size", line)]

    before = (recording / "perf.data").read_bytes()
    inject(recording)
    assert counts("out.data") == counts("perf.data") != {} and header("out.data") == header("perf.data") != []
    assert (recording / "perf.data").read_bytes() == before
    ids = [set(perf(recording, "buildid-list", "-i", data).stdout.splitlines()) for data in ("perf.data", "out.data")]
    assert ids[0] < ids[1]


def test_srcline_annotate_and_binutils(recording):
    inject(recording)
    inject(recording)
    report = perf(recording, "report", "-i", "out.data", "--stdio", "--no-children", "-g", "none", "--sort", "srcline",
                  "--dsos", "jitted-1.so").stdout
    assert re.search(r"%  (\S+)", report)[1].endswith(".src:102")
    assert "dec" in perf(recording, "annotate", "-i", "out.data", "--stdio", "-s", "gen1_fn4").stdout
    shards = list((recording / "out.data.jit").iterdir())
    assert 0 < len(shards) < 3 and len(list(recording.glob("out.data*"))) == 2
    for shard in shards:
        described = run("readelf", "--all", "--wide", "--debug-dump", "--lint", shard)
        assert described.stderr == "" and "Build ID" in described.stdout and " LOAD " in described.stdout
        address, name = re.search(r"([0-9a-f]+) T (gen\w+)", run("nm", shard).stdout).groups()
        found = run("addr2line", "-f", "-e", shard, hex(int(address, 16) + 9))
        assert re.fullmatch(rf"{name}\ngen\d_\d+\.src:102\n", found.stdout) and found.stderr == ""


def test_from_a_perf_map(folder, minijit):
    record(folder, [minijit, 200, 50, 0.2, "map"])
    ours, theirs = samples_of(folder), inject(folder)
    remove_perf_maps(ours)
    assert share(list(zip(ours, theirs)), lambda pair: names(pair[0])[0] == names(pair[1])[0]) > 95


def test_overlapping_and_huge_map_entries(folder):
    (folder / "perf-4000001.map").write_text(f"{CODE:x} ffffffff huge\n{CODE + 32:x} 10 JS:*small /p.js:1:1\n")
    Recording().map(1, 4000001).sample(5, 4000001, 36, 5).write(folder)
    assert names(inject(folder)[0]) == ["small", "huge"]
    assert (folder / "out.data.jit/jitted-1.so").stat().st_size < 1 << 20


def test_perf_does_not_name_an_address_after_code_that_is_gone(folder):
    Dump(4000001).load(2, 0, "large", size=64).load(5, 48, "small").write(folder)
    Recording().map(1, 4000001).sample(3, 4000001, 4).sample(9, 4000001, 4).write(folder)
    assert [names(sample) for sample in inject(folder)] == [["large"], ["[unknown]"]]


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("options, flags, verdict", [
    (["-g"], ["-XX:+PreserveFramePointer"], ["--skip", 3, "--level", "names", "--need", 95]),
    (STACK_COPIES, [], ["--level", "names", "--need", 99.5]),
])
def test_inlined_and_interpreted_java_frames_show_in_perf(folder, options, flags, verdict):
    program = build_truth("java", folder / "truth", java(), flags="-O2 -g -fno-omit-frame-pointer")
    record(folder, [java(), java_agent(), *flags, *program, 6 if flags else 3], *options)
    judge_truth(folder / "truth", inject(folder), *verdict)
