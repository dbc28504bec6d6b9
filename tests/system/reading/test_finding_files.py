"""Where dumps and perf maps are looked for."""

import os
import shlex
import signal
import subprocess
import time

from support import convert, jitstack, judge_minijit, names, perf_record_command, samples_of, share
from support.synthetic import CODE, Dump, Recording


def move_dump(recording, target):
    dump = next(recording.glob("jit-*.dump"))
    target.mkdir(parents=True, exist_ok=True)
    return dump.rename(target / dump.name)


def test_moved_beside_the_recording(recording):
    move_dump(recording, recording / "moved")
    (recording / "perf.data").rename(recording / "moved/perf.data")
    judge_minijit(recording, samples_of("/", recording / "moved/perf.data"))
    judge_minijit(recording, samples_of("/", recording / "moved"))


def test_jit_dir_and_saying_where_it_looked(recording):
    dump = move_dump(recording, recording / "elsewhere")
    samples, said = convert(recording)
    assert f"looked for {recording / dump.name}, ./{dump.name}" in said and "--jit-dir" in said
    assert not any(name.startswith(("gen1_", "gen2_")) for sample in samples for name in names(sample))
    judge_minijit(recording, samples_of(recording, "--jit-dir", "/usr", "--jit-dir", "elsewhere"))


def test_symfs(recording):
    move_dump(recording, recording / "root" / recording.relative_to("/"))
    judge_minijit(recording, samples_of(recording, "--symfs", "root"))


def test_inside_a_live_containers_root(folder, minijit, namespaces):
    (folder / "private").mkdir()
    inside = f"mount -t tmpfs none private && cd private && cp {shlex.quote(str(minijit))} . && exec ./minijit 200 50 60"
    with subprocess.Popen([*namespaces, "--kill-child", "sh", "-c", inside], cwd=folder) as container:
        try:
            time.sleep(0.5)
            pid = open(f"/proc/{container.pid}/task/{container.pid}/children").read().split()[0]
            command = perf_record_command("-g", "-o", "perf.data", "-p", pid, "--", "sleep", 0.5)
            subprocess.run([str(word) for word in command], cwd=folder, check=True)
            samples = samples_of(folder)
        finally:
            os.kill(container.pid, signal.SIGKILL)
    assert share(samples, lambda sample: names(sample)[0].startswith("gen1") and "main" in names(sample)) > 80


def test_source_inside_a_live_containers_root(folder, namespaces):
    (folder / "private").mkdir()
    dump = Dump(7).lines(1, 0, f"{folder}/private/a.js", 1).load(1, 0, "hot")
    dump.write(Recording().map(1, 7).sample(5, 7, 1).write(folder))
    inside = "mount -t tmpfs none private && echo 'slow();' >private/a.js && echo ready && read line"
    with subprocess.Popen([*namespaces, "sh", "-c", inside], cwd=folder, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as container:
        container.stdout.readline()
        assert "slow();" in jitstack("annotate", "--symfs", f"/proc/{container.pid}/root", "hot", cwd=folder).stdout


def test_a_perf_map_from_a_pid_namespace_is_known_by_its_addresses(folder):
    (folder / "perf-1.map").write_text(f"{CODE:x} 10 inside\n")
    samples, said = convert(Recording().map(1, 4000000).sample(5, 4000000, 4).write(folder))
    assert names(samples[0]) == ["inside"] and samples[0]["frames"][0]["approximate"] and "pid namespace" in said


def test_a_pipe_in_a_dumps_place_does_not_hang(folder):
    os.mkfifo(folder / "jit-7.dump")
    samples, said = convert(Recording().map(1, 7).sample(5, 7, 4).write(folder))
    assert names(samples[0]) == ["[unknown]"] and "not a regular file" in said
