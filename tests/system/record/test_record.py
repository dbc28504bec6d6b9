"""`jitstack record -- COMMAND`: the stacks, the command's own experience, and the folder."""

import json
import os
import pty
import re
import resource
import shlex
import shutil
import signal
import stat
import subprocess
import time

import pytest
import support
from support import JITSTACK, PROGRAMS, case, convert, jitstack, names, run, samples_of, share
from support.recorder import (NOBODY, children_of, compile_c, copy_of_build, cpu_time, record, running, truth_program,
                              wait_for)

pytestmark = pytest.mark.usefixtures("sampling")


def in_shell(*command):
    return ["sh", "-c", shlex.join(map(str, command)) + "; true"]


def in_spin(sample):
    return "spin_for" in names(sample) and "main" in names(sample)


@pytest.mark.parametrize("language, version, sampler, seed", [
    case(seed == 1 and version in (17, 20), language, version, sampler, seed)
    for language, versions in (("java", (8, 11, 17, 21, 25)), ("js", (18, 20, 22, 24, 26)))
    for version in versions for sampler in ("perf", "timer") for seed in (1, 2)])
def test_truth_through_a_shell(folder, language, version, sampler, seed):
    program = truth_program(language, folder, (support.java if language == "java" else support.node)(version), seed)
    record(folder, "-F", 999, "--sampler", sampler, "--", *in_shell(*program, 2 if sampler == "perf" else 4))
    support.judge_truth(folder / "truth", samples_of(folder))


def test_timers_take_over_when_a_filter_denies_perf_events(folder):
    denied = [compile_c(folder, "no_perf")]
    said = record(folder, "-F", 999, "--", *truth_program("js", folder), 4, prefix=denied).stderr
    assert "perf events are denied" in said
    support.judge_truth(folder / "truth", samples_of(folder))
    assert "seccomp" in run(*denied, JITSTACK, "doctor").stdout.split("remedy: ")[1]
    for insisting in (["--sampler", "perf"], ["-e", "page-faults"]):
        done = record(folder, *insisting, "--", "touch", "ran", prefix=denied, check=False)
        assert done.returncode == 1 and "jitstack doctor" in done.stderr and not (folder / "ran").exists()
    assert "no process loaded an agent" in record(folder, "--", "true", prefix=denied).stderr


def test_the_demo_works_where_perf_events_are_denied(folder):
    variables = os.environ | {"JITSTACK_BUILD": str(support.BUILD)}
    done = run(compile_c(folder, "no_perf"), support.ROOT / "scripts/demo", cwd=folder, env=variables)
    assert "perf events are denied" in done.stderr and "Shop.invoice" in (folder / "flamegraph.svg").read_text()
    assert sorted(path.name for path in folder.iterdir()) == ["flamegraph.svg", "no_perf", "profile.html"]


def test_timers_live_beside_the_hosts_profiler(folder):
    node, *arguments = truth_program("js", folder)
    record(folder, "-F", 999, "--sampler", "timer", "--", node, "--cpu-prof", "--cpu-prof-name=own.json", *arguments, 4)
    support.judge_truth(folder / "truth", samples_of(folder))
    assert len(json.loads((folder / "own.json").read_text())["samples"]) > 300


def test_an_unprivileged_user_records(open_folder):
    program = truth_program("java", open_folder)
    run("chown", "-R", 65534, open_folder)
    record(open_folder, "-F", 999, "--", *program, 2, prefix=NOBODY, program=copy_of_build(open_folder))
    support.judge_truth(open_folder / "truth", samples_of(open_folder))


def test_the_users_option_variables_are_kept(folder):
    script = "node -p process.title && java -XshowSettings -version"
    (folder / "package.json").write_text(json.dumps({"scripts": {"go": script}}))
    variables = {"NODE_OPTIONS": "--title=mine", "JAVA_TOOL_OPTIONS": "-Dmine=yes"}
    done = record(folder, "--", "npm", "run", "--silent", "go", env=os.environ | variables)
    assert done.stdout == "mine\n" and "mine = yes" in done.stderr
    assert len(list(folder.glob("jitstack.rec/jit-*.journal"))) == 3 and not list(folder.glob("jit-*"))


def test_agents_load_from_a_path_with_blanks_and_quotes(folder):
    (folder / 'my "own" tools').mkdir()
    both = f"{support.java()} -version && {support.node()} -e 0"
    record(folder, "--", "sh", "-c", both, program=copy_of_build(folder / 'my "own" tools'))
    assert len(list(folder.glob("jitstack.rec/jit-*.journal"))) == 2


def test_input_output_status_and_limits_pass_through(folder):
    script = "cat; echo oops >&2; ulimit -n; grep -e SigBlk -e SigIgn /proc/self/status; ls /proc/$$/fd; exit 7"
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 4096)), "input": "in\n", "check": False}
    plain, recorded = run("bash", "-c", script, **limit), record(folder, "bash", "-c", script, **limit)
    assert (recorded.returncode, recorded.stdout) == (7, plain.stdout) and recorded.stderr.startswith("oops\n")
    assert record(folder, "--", "sh", "-c", "kill -TERM $$", check=False).returncode == -signal.SIGTERM


def test_a_signal_to_the_recorder_reaches_the_command(folder):
    script = "trap 'exit 9' TERM; echo ready; while :; do :; done"
    with running(JITSTACK, "record", "--", "sh", "-c", script, cwd=folder) as recorder:
        recorder.stdout.readline()
        recorder.terminate()
        assert recorder.wait() == 9


def test_ctrl_c_leaves_a_whole_recording(folder):
    terminal, its_end = pty.openpty()
    command = ["env", "--default-signal=INT", "setsid", "--ctty", JITSTACK, "record", "--", compile_c(folder, "spin"), "60"]
    with subprocess.Popen(command, cwd=folder, stdin=its_end, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        time.sleep(0.6)
        os.write(terminal, b"\x03")
        assert recorder.wait(20) == -signal.SIGINT
    samples, said = convert(folder)
    assert share(samples, in_spin) > 90 and "warning" not in said


def test_a_command_runs_on_after_the_duration(folder):
    done = record(folder, "-d", 0.3, "--", compile_c(folder, "spin"), 1)
    assert done.stdout.endswith("done\n") and 0 < sum(s["weight"] for s in samples_of(folder)) < 0.5e9


def test_stock_perf_reads_it_and_sees_idle_time(folder):
    record(folder, "--", compile_c(folder, "spin"), 0.4, 0.5)
    samples, said = convert(folder)
    theirs = support.perf_script_samples(folder, "jitstack.rec/perf.data")
    assert [s["time"] for s in theirs] == [s["time"] for s in samples] and share(theirs, in_spin) > 90
    assert "SWITCH OUT" in support.perf(folder, "script", "-i", "jitstack.rec/perf.data", "--show-switch-events").stdout
    assert float(re.search(r"spent ([\d.]+) s in all not running", said)[1]) >= 0.5
    assert sum(sample["weight"] for sample in samples) < 0.6e9


def test_stock_perf_reads_stacks_that_barely_compress(folder):
    record(folder, "--", compile_c(folder, "noisy_stack"))
    assert len(support.perf_script_samples(folder, "jitstack.rec/perf.data")) == len(samples_of(folder)) > 50


def test_another_event(folder):
    record(folder, "-e", "page-faults", "-F", 2000, "--", support.node(), "-e", "Buffer.alloc(1e8, 1)")
    samples = samples_of(folder)
    assert {sample["event"] for sample in samples} == {"page-faults"} and share(samples, lambda s: s["end"] == "root") > 50


def test_a_perf_maps_lines_get_times(folder, minijit):
    record(folder, "--", minijit, 200, 50, 3, "map")
    support.remove_perf_maps(samples_of(folder))
    support.judge_minijit(folder, samples_of(folder), "--names-only")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_it_converts_after_a_move_with_the_binaries_gone(folder, build_id):
    made = folder / "made"
    made.mkdir()
    spin, jit = compile_c(made, "spin", f"-Wl,--build-id={build_id}"), support.build_minijit(made)
    record(made, "-F", 999, "--", "sh", "-c", f"{spin} 0.2; {jit} 200 50 0.4")
    before = samples_of(made)
    for name in ("jitstack.rec", "phases.json"):
        shutil.move(made / name, folder)
    shutil.rmtree(made)
    samples, said = convert(folder)
    assert samples == before and "warning" not in said
    assert share([s for s in samples if s["thread"] == "spin"], in_spin) > 90
    support.judge_minijit(folder, [s for s in samples if s["thread"] == "minijit"])


def test_kernel_frames_keep_their_names(folder):
    record(folder, "-F", 999, "--", "dd", "if=/dev/zero", "of=/dev/null", "count=500000")
    kept = folder / "jitstack.rec/files/kallsyms"
    if not kept.exists():
        pytest.skip("this user may not sample the kernel")
    from_copy = samples_of(folder)
    kept.unlink()
    assert from_copy == samples_of(folder) and share(from_copy, lambda s: "vfs_read" in names(s)) > 2


def test_what_a_killed_recorder_wrote_converts_and_the_command_runs_on(folder):
    with running(JITSTACK, "record", "--", *truth_program("js", folder), 60, cwd=folder) as recorder:
        wait_for((folder / "truth/window.json").exists)
        [node] = children_of(recorder.pid)
        start = cpu_time(node)
        wait_for(lambda: cpu_time(node) > start + 1.2e9)
        recorder.kill()
        recorder.wait()
        wait_for(lambda: jitstack("ctl", node, "status", check=False).stdout == "paused\n")
    samples, said = convert(folder)
    assert "did not finish" in said
    samples = [sample for sample in samples if sample["tid"] == node]
    assert share(samples[-100:], lambda sample: "truth_main" in names(sample) and sample["end"] == "root") > 95


def test_a_full_disk_ends_the_recording_but_not_the_command(folder, namespaces):
    spin = compile_c(folder, "spin")
    script = (f"mkdir disk && mount -t tmpfs -o size=64k none disk && {JITSTACK} record -F 4000 -o disk/full -- {spin} 1; "
              "cp -r disk/full jitstack.rec")
    done = run(*namespaces, "--mount-proc", "sh", "-c", script, cwd=folder)
    assert done.stdout.endswith("done\n") and "No space left on device" in done.stderr
    assert share(samples_of(folder), in_spin) > 90


def test_lost_samples_are_counted(folder):
    with running(JITSTACK, "record", "--", compile_c(folder, "spin"), 1, cwd=folder, stderr=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        kept, lost = map(int, re.search(r"(\d+) samples, (\d+) lost", recorder.stderr.read()).groups())
    assert lost > 50 and kept + lost > 180 and f"{kept} samples, {lost} lost events" in convert(folder)[1]


def test_an_earlier_recording_is_kept_and_other_things_are_refused(folder):
    record(folder, "true")
    first = (folder / "jitstack.rec/perf.data").read_bytes()
    assert "jitstack.rec.1" in record(folder, "true").stderr
    assert (folder / "jitstack.rec.1/perf.data").read_bytes() == first
    assert stat.S_IMODE((folder / "jitstack.rec").stat().st_mode) == 0o700
    second = (folder / "jitstack.rec/perf.data").read_bytes()
    done = record(folder, "--", "no-such-program", check=False)
    assert done.returncode == 127 and "no-such-program" in done.stderr
    assert (folder / "jitstack.rec/perf.data").read_bytes() == second and not (folder / "jitstack.rec.2").exists()
    for taken in (folder / "jitstack.rec/perf.data", PROGRAMS):
        assert "is not a recording" in record(folder, "-o", taken, "true", check=False).stderr


@pytest.mark.parametrize("arguments", [
    [], ["-p", 1, "true"], ["-p", "x"], ["-F", 0, "true"], ["-d", "soon", "true"], ["-e", "nonsense", "true"],
    ["--sampler", "other", "true"], ["--sampler", "timer", "-e", "cycles", "true"]])
def test_bad_usage(folder, arguments):
    assert record(folder, *arguments, check=False).returncode == 2 and not list(folder.iterdir())


def test_doctor_covers_each_topic(folder):
    said = jitstack("doctor", cwd=folder).stdout
    for topic in ("perf events", "seccomp", "ptrace scope", "kernel symbols", "locked memory", "java", "node"):
        assert re.search(rf"^(ok|limited) +{topic} ", said, re.M)
    assert said.count("limited") == said.count("remedy: ") and not list(folder.iterdir())
