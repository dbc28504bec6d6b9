"""Runtimes that write their own jitdumps and perf maps."""

from pathlib import Path

import pytest
from support import (STACK_COPIES, build_truth, convert, installed, jitstack, judge_truth, names, node, perf_script_samples,
                     record, remove_perf_maps, samples_of, share, tsc_job)

pytestmark = pytest.mark.usefixtures("sampling")
WITH_FRAME_POINTERS = "-O2 -g -fno-omit-frame-pointer"


def record_node(folder, command):
    record(folder, command)
    samples = samples_of(folder)
    remove_perf_maps(samples)
    return samples


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node_without_our_agent(folder, flag):
    program = build_truth("js", folder / "truth", node(), flags=WITH_FRAME_POINTERS)
    samples = record_node(folder, [node(), flag, "--interpreted-frames-native-stack", "--no-turbo-inlining", *program, 4])
    judge_truth(folder / "truth", samples, "--level", "names", "--need", 95)
    frames = [frame for sample in samples for frame in sample["frames"] if frame["name"].startswith("truth_1_0")]
    assert {(frame["runtime"], Path(frame["file"]).name) for frame in frames} == {("v8", "layer1.js")}
    assert len({frame["tier"] for frame in frames}) > 1


@pytest.mark.parametrize("version", [20, 24, 26, *(pytest.param(v, marks=pytest.mark.full) for v in (18, 22))])
def test_v8s_own_line_tables_give_right_lines_or_none(folder, version):
    (folder / "lib.js").write_text("\n" * 40 + "exports.mix = (x) => (x * 31) ^ (x >> 3);\n")
    (folder / "main.js").write_text(
        "const { mix } = require('./lib.js');\n"
        "function hot(x) {\n"
        "  for (let i = 0; i < 1e5; i++) x = (x % 1000003) + i;\n"
        "  return x;\n"
        "}\n"
        "function mixed(x) {\n"
        "  for (let i = 0; i < 1e5; i++) x = mix(x + i) | 0;\n"
        "  return x;\n"
        "}\n"
        "function main() { for (const end = Date.now() + 1000; Date.now() < end; ) mixed(hot(1)); }\n"
        "main();\n")
    samples = record_node(folder, [node(version), "--perf-prof", "main.js"])
    leaves = [sample["frames"][0] for sample in samples]
    assert share([leaf for leaf in leaves if leaf["name"] == "hot"], lambda leaf: leaf.get("line") == 3) > 90
    assert all(leaf.get("line", 7) in range(6, 10) for leaf in leaves if leaf["name"] == "mixed"
               and "approximate" not in leaf)
    assert any(leaf.get("line") == 7 for leaf in leaves)


def test_the_typescript_compiler_is_named(folder):
    samples = record_node(folder, [node(), "--perf-basic-prof", "--interpreted-frames-native-stack", *tsc_job()])
    frames = [frame for sample in samples for frame in sample["frames"] if frame["runtime"] in ("v8", "jit")]
    assert share(frames, lambda frame: frame["name"] != "[unknown]") >= 99
    assert any(frame["name"] == "checkSourceFile" for frame in frames)


def test_cpython_shows_its_functions_between_the_c_frames(folder):
    (folder / "work.py").write_text(
        "def inner(n):\n    return sum(i * i for i in range(n))\n"
        "def outer():\n    for _ in range(300):\n        inner(50000)\n"
        "outer()\n")
    record(folder, [installed("python3.13", "bin/python3"), "-X", "perf_jit", "work.py"], *STACK_COPIES)
    samples = samples_of(folder)
    Path(f"/tmp/jit-{samples[-1]['pid']}.dump").unlink()

    def is_whole(sample):
        python = [(depth, frame["name"]) for depth, frame in enumerate(sample["frames"]) if frame["runtime"] == "jit"]
        apart = all(deeper - depth > 1 for (depth, _), (deeper, _) in zip(python, python[1:]))
        return [name for _, name in python][-3:] == ["inner", "outer", "<module>"] and apart and sample["end"] == "root"

    assert share([sample for sample in samples if "inner" in names(sample)], is_whole) > 99
    assert share(samples, lambda sample: "inner" in names(sample)) > 70


@pytest.mark.full
def test_julia_end_to_end(folder, monkeypatch):
    (folder / "work.jl").write_text(
        "@noinline function crunch(n)\n    x = 1\n    for i in 1:n; x = xor(x * 31, i) % 1000003; end\n    x\nend\n"
        "println(crunch(400_000_000))\n")
    monkeypatch.setenv("ENABLE_JITPROFILING", "1")
    monkeypatch.setenv("JITDUMPDIR", str(folder))
    record(folder, [installed("julia", "bin/julia"), "work.jl"])
    samples, _ = convert(folder)
    hot = [sample["frames"][0] for sample in samples if names(sample)[0].startswith("julia_crunch")]
    assert len(hot) > len(samples) / 3 and share(hot, lambda frame: frame.get("file", "").endswith(".jl")) > 99
    jitstack("inject", "-i", "perf.data", "-o", "out.data", cwd=folder)
    assert sum(names(sample)[:1] == [hot[0]["name"]] for sample in perf_script_samples(folder, "out.data")) == len(hot)
