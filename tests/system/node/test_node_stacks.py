"""Exact JavaScript stacks from the V8 agent, on every supported Node."""

import bisect
import json
import re
from pathlib import Path

import pytest
from support import (LARGEST_COPIES, PROGRAMS, STACK_COPIES, build_truth, case, installed, judge_truth, names, node,
                     node_agent, record, run, samples_of, share, tsc_job)

pytestmark = pytest.mark.usefixtures("sampling")
NODES = [18, 20, 22, 24, 26]
USUAL = (20, 24, 26)
MAGLEV_INLINING = ["--max-opt=2", "--min-maglev-inlining-frequency=0.1", "--max-maglev-inlined-bytecode-size=460",
                   "--max-maglev-inline-depth=3"]


def each_node(*usual):
    return pytest.mark.parametrize("version", [case(version in usual, version) for version in NODES])


def profile(folder, version, *arguments, copies=STACK_COPIES):
    done = record(folder, [node(version), *node_agent(), *arguments], *copies)
    assert "jitagent" not in done.stderr
    return samples_of(folder), done.stdout


def judge(folder, version, seed, flags):
    samples, _ = profile(folder, version, *flags, *build_truth("js", folder / "truth", node(version), seed), 3)
    judge_truth(folder / "truth", samples)
    return samples


@pytest.mark.parametrize("version, seed", [case(v in USUAL and s == 1, v, s) for v in NODES for s in (1, 2, 3)])
def test_truth_with_no_flags(folder, version, seed):
    judge(folder, version, seed, [])


@pytest.mark.parametrize("version, flag", [case(v == usual, v, flag) for v in NODES
                                           for flag, usual in (("--jitless", 20), ("--stress-compaction", 24))])
def test_truth_with_each_flag(folder, version, flag):
    judge(folder, version, 4, [flag])


@pytest.mark.parametrize("version", [24, 26])
def test_truth_with_maglevs_inlining(folder, version):
    samples = judge(folder, version, 5, MAGLEV_INLINING)
    assert any((frame.get("tier"), frame["kind"]) == ("maglev", "inlined") for sample in samples
               for frame in sample["frames"])


@each_node(20, 24)
def test_stacks_agree_with_error_stack(folder, version):
    script = PROGRAMS / "node/traces.js"
    samples, _ = profile(folder, version, script, 2.5, copies=LARGEST_COPIES)
    known = {tuple(json.loads(line)) for path in folder.glob("*.stacks") for line in path.read_text().splitlines()}

    def callers(sample):
        return tuple(f"{frame['name']}:{frame.get('line')}" for frame in sample["frames"]
                     if frame.get("file") == str(script))[2:]

    burning = [sample for sample in samples if names(sample)[:2] == ["burn", "spin"]]
    wrong = [callers(sample) for sample in burning if callers(sample) not in known or sample["end"] != "root"]
    assert len(wrong) <= len(burning) / 200, wrong[0]
    assert len({sample["tid"] for sample in burning}) == 2
    assert {callers(sample)[0].split(":")[0] for sample in burning} == {stack[0].split(":")[0] for stack in known}
    assert all("Sort" in " ".join(names(sample)) for sample in burning if "compare" in names(sample))


@each_node(24)
def test_reloaded_modules_are_not_misnamed(folder, version):
    samples, printed = profile(folder, version, "--expose-gc", PROGRAMS / "node/reloading.js")
    starts = [int(line) for line in printed.split()]
    frames = [(sample["time"], frame) for sample in samples for frame in sample["frames"]
              if re.fullmatch(r"v\d+_\d", frame["name"]) or (frame["name"] == "[unknown]" and frame["runtime"] != "native")]

    def is_right(item):
        running = bisect.bisect(starts, item[0]) - 1
        return item[1]["name"].startswith(f"v{running}_") and item[1]["file"] == f"/virtual/v{running}.js"

    assert len(starts) > 100 and share(frames, is_right) > 99.9


@each_node(20)
def test_webassembly_shows_between_the_javascript_frames(folder, version):
    samples, _ = profile(folder, version, PROGRAMS / "node/webassembly.js")
    stacks = [[frame["name"].lstrip("$") for frame in sample["frames"] if frame["kind"] != "stub"] for sample in samples]
    assert share([stack for stack in stacks if stack[:1] == ["burn"]],
                 lambda stack: stack[1:4] == ["inner", "outer", "main"]) > 99


@each_node(26)
def test_each_kind_of_script_and_process_gets_its_files(folder, version, monkeypatch):
    def burner(name):
        return f"function {name}() {{ for (const end = Date.now() + 150; Date.now() < end; ); }}; {name}();\n"

    (folder / "my module.mjs").write_text(burner("inModule"))
    (folder / "worker.js").write_text(burner("inWorker") + "for (let i = 0; ; i++) eval(`(() => ${i})`)();")
    for name in ("inFork", "inSpawn"):
        (folder / f"{name}.js").write_text(burner(name))
    (folder / "main.js").write_text(f"""
        const cluster = require("node:cluster"), children = require("node:child_process");
        if (cluster.isWorker) {{ {burner("inCluster")} process.exit(); }}
        eval({json.dumps(burner("inEval"))});
        require("node:vm").runInThisContext({json.dumps(burner("inVm"))}, {{ filename: "my script.vm", lineOffset: 10 }});
        for (const length of [1, 25]) /^(a+)+b/.test("a".repeat(length));
        import("./my module.mjs");
        const worker = new (require("node:worker_threads").Worker)("./worker.js");
        worker.on("online", () => setTimeout(() => worker.terminate(), 1000));
        cluster.fork();
        children.fork("inFork.js");
        children.spawn(process.execPath, ["inSpawn.js"]);
    """)
    monkeypatch.setenv("NODE_OPTIONS", f'-r "{node_agent()[1]}"')
    samples, _ = profile(folder, version, "main.js")
    frames = [frame for sample in samples for frame in sample["frames"]]
    found = {(frame["name"], frame.get("file"), frame.get("line")) for frame in frames
             if re.fullmatch("in[A-Z][a-z]+", frame["name"])}
    files = {"inModule": "my module.mjs", "inWorker": "worker.js", "inFork": "inFork.js", "inSpawn": "inSpawn.js"}
    assert found == {("inEval", f"<eval in {folder}/main.js>", 1), ("inVm", "my script.vm", 11),
                     ("inCluster", f"{folder}/main.js", 3),
                     *((name, str(folder / file), 1) for name, file in files.items())}
    assert any(frame["name"] == "/^(a+)+b/" for frame in frames)


def test_the_kernels_callchains_name_interpreted_frames_with_trampolines(folder, monkeypatch):
    monkeypatch.setenv("JITAGENT_OPTIONS", "trampolines")
    program = build_truth("js", folder / "truth", node(), flags="-O2 -fno-omit-frame-pointer")
    record(folder, [node(), *node_agent(), *program, 4])
    samples = samples_of(folder)
    judge_truth(folder / "truth", samples, "--level", "names", "--need", 95)
    assert any(frame["kind"] == "interpreted" and frame["name"] == "truth_main" for sample in samples
               for frame in sample["frames"])


def eslint_job(folder):
    modules = installed("packages", "node_modules")
    (folder / "eslint.config.js").write_text(f"module.exports = [require('{modules}/@eslint/js').configs.all];")
    run("cp", "-r", modules / "eslint/lib/linter", folder / "sources")
    return [modules / "eslint/bin/eslint.js", "sources"]


@pytest.mark.parametrize("version, program", [case((v, p) in ((24, "tsc"), (20, "eslint")), v, p) for v in NODES
                                              for p in ("tsc", "eslint")])
def test_real_programs_are_unchanged_and_named(folder, version, program):
    job = [*tsc_job(), "--noUnusedParameters"] if program == "tsc" else eslint_job(folder)
    alone = run(node(version), *job, cwd=folder, check=False)
    profiled = record(folder, [node(version), *node_agent(), *job], *LARGEST_COPIES, rate=299, check=False)
    assert (profiled.stdout, profiled.stderr) == (alone.stdout, alone.stderr) and "error" in alone.stdout
    in_javascript = [sample for sample in samples_of(folder) if any(frame["runtime"] == "v8" for frame in sample["frames"])]
    frames = [frame for sample in in_javascript for frame in sample["frames"] if frame["runtime"] in ("v8", "jit")]
    assert share(frames, lambda frame: frame["name"] not in ("[unknown]", "InterpreterEntryTrampoline")) >= 99
    assert share([frame for frame in frames if frame["kind"] != "stub"], lambda frame: "line" in frame) >= 99
    assert share(in_javascript, lambda sample: sample["end"] in ("root", "truncated")) >= 99
    assert any(Path(frame.get("file", "")).name in ("_tsc.js", "linter.js") for frame in frames)
