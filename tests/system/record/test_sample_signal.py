"""The samples' signal and the recorder's pace never reach the program, and its agent keeps going."""

import os
import signal
import subprocess

import pytest
import support
from support import JITSTACK, case, names, ruby, samples_of, share
from support.recorder import children_of, compile_c, control, record, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")

SPIN = """def now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
    def spin(seconds = 0.6) = (stop = now + seconds; 5000.times {} while now < stop)
    """
CLOSE_ALL = "(3..255).each { |fd| IO.for_fd(fd).close rescue nil }; "
RENAME = "File.write('/proc/self/comm', 'after'); "
each_ruby = pytest.mark.parametrize("version", [case(v == "3.1", v) for v in ("3.1", "3.2", "3.3", "3.4", "4.0")])
each_sampler = pytest.mark.parametrize("sampler", ["perf", "timer"])


def extension(folder, name):
    return compile_c(folder, name, "-shared", "-fPIC").rename(folder / f"{name}.so")


def is_exactly_in_spin(sample):
    return any(frame["name"] == "Object#spin" and not frame.get("approximate") for frame in sample["frames"])


def after_renaming(folder):
    return [sample for sample in samples_of(folder) if sample["thread"] == "after"]


@each_ruby
@each_sampler
def test_no_signal_lands_on_a_signal_stack_that_ruby_has_freed(folder, version, sampler):
    """With so low a threshold, malloc unmaps the stack. Ruby 3.1 and 3.2 keep an ended thread for 3 s."""
    script = f"""Thread.new {{ require '{extension(folder, 'late_work')}' }}.join
        {35 if version < "3.3" else 5}.times {{ GC.start; sleep 0.1 }}"""
    done = record(folder, "--sampler", sampler, "--", ruby(version), "--disable-gems", "-e", script,
                  env=os.environ | {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_TOP_PAD_": "0"})
    assert done.stdout == "worked\n" * 2


@each_ruby
@each_sampler
@pytest.mark.parametrize("way", ["signal", "iso-signal", "sigaction", "reset", "system-call"])
def test_a_library_may_take_or_reset_every_signal(folder, version, sampler, way):
    script = SPIN + f"require '{extension(folder, 'signal_taker')}'; {RENAME} spin; print 'done'"
    done = record(folder, "--sampler", sampler, "--", ruby(version), "-e", script, env=os.environ | {"TAKE": way})
    assert done.stdout == "done"
    # A system call of the library's own goes unseen until the agent next looks.
    assert share(after_renaming(folder), is_exactly_in_spin) > (60 if way == "system-call" else 90)


@each_sampler
def test_the_program_gets_its_own_sigurg_and_no_other(folder, sampler):
    in_ruby = SPIN + "seen = 0; trap('URG') { seen += 1 }; spin(0.2); Process.kill('URG', $$); spin(0.2); print seen"
    in_node = """let seen = 0; process.on('SIGURG', () => seen++); process.kill(process.pid, 'SIGURG');
        for (const end = Date.now() + 300; Date.now() < end;); setTimeout(() => process.stdout.write(`${seen}`), 50)"""
    assert record(folder, "--sampler", sampler, "--", ruby(), "-e", in_ruby).stdout == "1"
    assert record(folder, "--sampler", sampler, "--", support.node(), "-e", in_node).stdout == "1"


@each_sampler
def test_no_sample_interrupts_a_blocking_call(folder, sampler):
    script = f"require '{extension(folder, 'blocker')}'"
    assert record(folder, "-F", 5000, "--sampler", sampler, "--", ruby(), "-e", script).stdout == "0\n"


@each_ruby
def test_other_events_have_exact_ruby_frames(folder, version):
    script = "def spin = 300.times.map { 'x' * 200_000 }; " + RENAME + "Thread.new { sleep 0.2; spin }.join"
    record(folder, "-e", "page-faults", "-F", 3000, "--", ruby(version), "-e", script)
    filling = [sample for sample in samples_of(folder) if "String#*" in names(sample)]
    assert share(filling, is_exactly_in_spin) > 90


@each_ruby
@each_sampler
@pytest.mark.parametrize("event", [
    "Process.wait(fork { %s })" % (CLOSE_ALL + RENAME + "spin(1)"),
    "Process.wait(fork { sleep 0.1; %s })" % (CLOSE_ALL + RENAME + "spin(1)"),
    "File.write('bad', \"#!/no/such/interpreter\\n\", perm: 0o755); (exec('./bad') rescue nil); " + RENAME + "spin"],
    ids=["closed-at-once", "closed-later", "failed-exec"])
def test_rubys_frames_go_on_after(folder, version, sampler, event):
    done = record(folder, "--sampler", sampler, "--", ruby(version), "-e", SPIN + event)
    assert share(after_renaming(folder), is_exactly_in_spin) > 90 and "jitagent" not in done.stderr


def test_an_attached_agent_comes_back_after_its_descriptors_were_closed(folder):
    script = SPIN + "$stdout.sync = true; puts; gets; " + CLOSE_ALL + RENAME + "spin(1)"
    variables = os.environ | {"JITAGENT_OPTIONS": "paused"}
    with running(ruby(), "-r", support.agent("ruby"), "-e", script, env=variables, stdin=subprocess.PIPE) as service:
        service.stdout.readline()
        with running(JITSTACK, "record", "-p", service.pid, cwd=folder, stderr=subprocess.PIPE) as recorder:
            assert any("recording; Ctrl-C" in line for line in recorder.stderr)
            service.communicate("\n")
            assert recorder.wait() == 0
    assert share(after_renaming(folder), is_exactly_in_spin) > 90


def test_a_paused_agent_listens_again_after_its_descriptors_were_closed(folder):
    script = CLOSE_ALL + "puts; $stdout.flush; sleep"
    variables = os.environ | {"JITAGENT_OPTIONS": "paused"}
    with running(ruby(), "-r", support.agent("ruby"), "-e", script, env=variables) as service:
        service.stdout.readline()
        wait_for(lambda: control(service.pid, "status", check=False).stdout == "paused\n")


@each_sampler
def test_runtimes_start_and_fork_while_the_recorder_is_stopped(folder, sampler):
    """The hosts' waits are a few milliseconds each. Waits of seconds would make this time out."""
    forks = "100.times { Process.wait(fork { exit!(0) }) }"
    script = f"echo; read; '{ruby()}' -e '{forks}' && '{support.java()}' -version && '{support.node()}' -e 0; echo done"
    with running(JITSTACK, "record", "--sampler", sampler, "--", "bash", "-c", script, cwd=folder, stdin=subprocess.PIPE,
                 stderr=subprocess.DEVNULL) as recorder:
        recorder.stdout.readline()
        [shell] = children_of(recorder.pid)
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        wait_for(lambda: "State:\tZ" in open(f"/proc/{shell}/status").read(), 120)
        recorder.send_signal(signal.SIGCONT)
        assert recorder.communicate()[0] == "done\n"
    dumps = list(folder.glob("jitstack.rec/jit-*.dump"))
    assert len(dumps) == 3
    support.jitstack("dump", "--check", max(dumps, key=lambda dump: dump.stat().st_size))


def test_code_from_before_a_late_recorder_answered_has_its_names(folder):
    code = """function early() { for (const end = Date.now() + 100; Date.now() < end;); }
        early(); console.log(); require('fs').readSync(0, Buffer.alloc(1)); for (let i = 0; i < 10; i++) early()"""
    with running(JITSTACK, "record", "--", "bash", "-c", 'echo; read; exec "$0" -e "$1"', support.node(), code, cwd=folder,
                 stdin=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        print(file=recorder.stdin, flush=True)
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        recorder.communicate("\n")
    late = [sample for sample in samples_of(folder) if sample["pid"] == sample["tid"]][-40:-5]
    assert share(late, lambda sample: "early" in names(sample)) > 80
