"""The JVM agent as a guest, and its files as stock perf reads them."""

import json
import re
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from support import (STACK_COPIES, agent, compile_java, convert, java, java_agent, jitstack, names, perf,
                     perf_script_samples, record, remove_perf_maps, run, samples_of, share, stock_inject)


@pytest.fixture
def hot(folder):
    return compile_java(folder, java(), "Hot")


def listing(folder, pattern):
    return json.loads(jitstack("dump", "--json", next(folder.glob(pattern))).stdout)["records"]


def test_it_links_libc_alone_and_exports_only_its_entry_points():
    assert re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", agent("jvm")).stdout) == ["libc.so.6"]
    exports = run("nm", "-D", "--defined-only", "--format=just-symbols", agent("jvm")).stdout.split()
    assert exports == ["Agent_OnAttach", "Agent_OnLoad"]


def test_its_files_are_private_valid_and_stably_named(folder, hot):
    done = run(*hot, "-Xcheck:jni", "-XX:-Inline", java_agent("dir=out,perfmap"), java_agent("dir=again"), "Hot", 0.5,
               cwd=folder)
    assert (done.stdout, done.stderr) == ("done\n", "") and not (folder / "again").exists()
    dump = next(folder.glob("out/*.dump"))
    perf_map = Path(f"/tmp/perf-{dump.stem[4:]}.map")
    for path in (dump, dump.with_suffix(".journal"), perf_map):
        assert path.stat().st_mode & 0o777 == 0o600
    lines = perf_map.read_text().splitlines()
    perf_map.unlink()
    jitstack("dump", "--check", dump)
    jitstack("dump", "--check", dump.with_suffix(".journal"))
    loads = [entry["name"] for entry in listing(folder, "out/*.dump") if entry["kind"] == "load"]
    assert {"Interpreter", "Hot.größe𝒜(int)", "Hot$$Lambda.applyAsInt(int)"} <= set(loads)
    assert not any("0x" in name for name in loads) and [line.split(" ", 2)[2] for line in lines] == loads


@pytest.mark.parametrize("options, cause", [("dir=/proc/none", "cannot use the folder"), ("dir=/sys", "cannot create"),
                                            ("frobnicate,maxsize=x", "'frobnicate' 'maxsize=x'"), ("maxsize=50K", "cap")])
def test_the_host_runs_on_with_one_line(folder, hot, options, cause):
    done = run(*hot, java_agent(options), "Hot", 0.1, cwd=folder)
    assert done.stdout == "done\n" and len(done.stderr.splitlines()) == 1 and cause in done.stderr


def test_a_full_disk_leaves_whole_records(folder, hot, namespaces):
    script = 'mount -t tmpfs -o size=400k none small && "$@" && cp small/* .'
    (folder / "small").mkdir()
    done = run(*namespaces, "--mount-proc", "sh", "-c", script, "sh", *hot, java_agent("dir=small"), "Hot", 0.1, cwd=folder)
    assert done.stdout == "done\n" and len(done.stderr.splitlines()) == 1 and "No space left" in done.stderr
    for path in folder.glob("jit-*"):
        jitstack("dump", "--check", path)


def test_what_was_written_survives_a_kill(folder, hot):
    with subprocess.Popen([*hot, java_agent(), "Hot", "60"], cwd=folder) as jvm:
        dump = folder / f"jit-{jvm.pid}.dump"
        while jvm.poll() is None and not (dump.exists() and b"Hot.loop" in dump.read_bytes()):
            time.sleep(0.05)
        jvm.kill()
    assert "Hot.loop(int)" in [entry.get("name") for entry in listing(folder, "*.dump")]


@pytest.mark.usefixtures("sampling")
def test_stock_perf_puts_a_hot_loop_on_its_line(folder, hot):
    record(folder, [*hot, java_agent(), "Hot", 2], "--all-user")
    stock_inject(folder)
    report = perf(folder, "report", "-i", "stock.data", "--stdio", "--sort", "srcline", "--symbols", "Hot.loop(int)",
                  "--percentage", "relative").stdout
    percent, place = re.search(r"([\d.]+)%  (\S+)", report).groups()
    assert place == "Hot.java:6" and float(percent) > 90


@pytest.mark.usefixtures("sampling")
def test_stock_perf_unwinds_without_frame_pointers(folder, hot):
    record(folder, [*hot, java_agent(), "Hot", 1], "--call-graph", "dwarf,16384", "--all-user", rate=299)
    stock_inject(folder)
    stacks = [names(sample) for sample in perf_script_samples(folder, "stock.data")]
    assert share([stack for stack in stacks if stack and stack[0].startswith("Hot.")],
                 lambda stack: "JavaMain" in stack) > 80


@pytest.mark.usefixtures("sampling")
def test_the_dump_converts_without_its_journal(folder, hot):
    record(folder, [*hot, java_agent(), "-XX:CompileCommand=dontinline,Hot::loop", "Hot", 1])
    next(folder.glob("*.journal")).unlink()
    leaves = [sample["frames"][0] for sample in samples_of(folder) if names(sample)[0] == "Hot.loop"]
    assert share(leaves, lambda leaf: (leaf["runtime"], leaf.get("file"), leaf.get("line")) == ("jvm", "Hot.java", 6)) > 90


@pytest.mark.usefixtures("sampling")
def test_with_jvmtis_facts_alone_compiled_frames_still_unwind(folder, hot):
    record(folder, [*hot, java_agent("publicapi"), "Hot", 1], *STACK_COPIES)
    stacks = [sample for sample in samples_of(folder) if names(sample)[0] == "Hot.loop"]
    assert share(stacks, lambda sample: sample["end"] == "root" and "Interpreter" in names(sample)) > 95


@pytest.mark.usefixtures("sampling")
def test_the_jdks_own_perf_map(folder, hot):
    record(folder, [*hot, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Hot", 1])
    samples, _ = convert(folder)
    remove_perf_maps(samples)
    assert share(samples, lambda sample: re.match(r"Hot(\$\$Lambda)?\.[^(]+$", names(sample)[0])) > 50


@pytest.mark.usefixtures("sampling")
def test_a_class_that_another_agent_redefines_keeps_its_names(folder):
    command = compile_java(folder, java(), "Hot", "Redefining")
    with zipfile.ZipFile(folder / "redefining.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Redefining\nCan-Redefine-Classes: true\n")
    record(folder, [*command, java_agent(), "-javaagent:redefining.jar=Hot.class", "-Xint", "Hot", 1], *STACK_COPIES)
    assert share(samples_of(folder), lambda sample: names(sample)[0] == "Hot.loop" and "Hot.main" in names(sample)) > 50


@pytest.mark.usefixtures("sampling")
def test_it_can_be_loaded_into_a_running_jvm(folder, hot):
    with subprocess.Popen([*hot, "Hot", "60"], cwd=folder) as jvm:
        try:
            time.sleep(1)
            run(java().resolve().with_name("jcmd"), jvm.pid, "JVMTI.agent_load", agent("jvm"))
            record(folder, ["sleep", 0.5], *STACK_COPIES, "-p", jvm.pid)
        finally:
            jvm.kill()
    assert share(samples_of(folder), lambda sample: "Hot.main" in names(sample) and sample["end"] == "root") > 90
