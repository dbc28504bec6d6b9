"""The Ruby hook as a guest: signals, children, control, and other recorders than ours."""

import os
import signal

import pytest
import support
from support import PROGRAMS, case, names, ruby, run, samples_of, share
from support.recorder import control, copy_of_build, judge_part_of_run, record, running, truth_program, wait_until_warm

pytestmark = pytest.mark.usefixtures("sampling")
SPIN = "def spin(n = 6_000_000) = (n -= 1 while n > 0); "
each_ruby = pytest.mark.parametrize("version", [case(v in ("3.1", "4.0"), v) for v in ("3.1", "3.2", "3.3", "3.4", "4.0")])


def hook():
    return ["-r", support.agent("ruby")]


def spinning(folder):
    return [sample for sample in samples_of(folder) if "Object#spin" in names(sample)]


@each_ruby
def test_a_programs_own_traps_get_only_their_own_signals(folder, version):
    script = SPIN + """seen = 0
        trap("TRAP") { seen += 1 }; spin; Process.kill("TRAP", $$); spin
        trap("TRAP", "SYSTEM_DEFAULT"); spin
        trap("TRAP", "IGNORE"); spin
        print seen"""
    assert record(folder, "-F", 2000, "--", ruby(version), "-e", script).stdout == "1"
    assert len(spinning(folder)) > 100
    dying = 'trap("TRAP", "SYSTEM_DEFAULT"); Process.kill("TRAP", $$); sleep 5'
    assert record(folder, "--", ruby(version), "-e", dying, check=False).returncode == -signal.SIGTRAP


@each_ruby
def test_no_child_or_successor_dies_of_sigtrap(folder, version):
    busy = "i=0; while [ $i -lt 3000 ]; do i=$((i+1)); done; printf ."
    script = SPIN + f"""busy = '{busy}'
        5.times {{ system(busy); print `#{{busy}}`; Process.wait(fork {{ spin(100_000); exec("sh", "-c", busy) }}) }}
        $stdout.flush
        exec(RbConfig.ruby, "-e", "{SPIN} spin; exec ARGV[0]", busy)"""
    assert record(folder, "-F", 5000, "--", "sh", "-c", '"$@" && printf done', "-", ruby(version), "-e", script).stdout \
        == "." * 16 + "done"
    assert len(spinning(folder)) > 50


@each_ruby
def test_a_crash_is_reported_as_ever(folder, version):
    done = record(folder, "--", ruby(version), "-e", SPIN + 'spin; Process.kill("SEGV", $$); sleep 5', check=False)
    assert done.returncode < 0 and "[BUG] Segmentation fault" in done.stderr
    overflow = "def down = [1].each { down }; 20.times { down rescue nil } rescue 0"
    caught = f"begin; {overflow}; rescue SystemStackError; print 'caught'; end"
    assert record(folder, "-F", 5000, "--", ruby(version), "-e", caught).stdout == "caught"


@pytest.mark.parametrize("version, jit, sampler", [
    case((version, jit, sampler) in (("3.1", "--disable-yjit", "perf"), ("4.0", "--yjit", "perf")), version, jit, sampler)
    for version in ("3.1", "3.3", "3.4", "4.0") for jit in ("--disable-yjit", "--yjit") for sampler in ("perf", "timer")])
def test_compaction_threads_and_forks_at_five_kilohertz(folder, version, jit, sampler):
    seconds = int(os.environ.get("JITSTACK_STRESS_SECONDS", 2))
    command = [ruby(version), jit, PROGRAMS / "ruby/churn.rb", seconds]
    done = record(folder, "-F", 5000, "--sampler", sampler, "--", *command, timeout=seconds + 30)
    assert done.stdout == "done\n" and "jitagent" not in done.stderr
    assert "Object#litter" in support.jitstack("convert", cwd=folder).stdout


def test_slow_walks_let_the_program_run_on_a_busy_processor(folder):
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))]
    script = SPIN + "def down(n) = n == 0 ? spin(2_000_000) : down(n - 1); down(8000); print 'done'"
    hogs = "for i in 1 2 3; do while :; do :; done & done; wait"
    with running(*pinned, "sh", "-c", hogs):
        assert record(folder, "-F", 10000, "--", *pinned, ruby(), "-e", script, timeout=120).stdout == "done"


@each_ruby
def test_a_paused_hook_serves_attaching_and_ctl(folder, version):
    program, *arguments = truth_program("ruby", folder, ruby(version))
    jit = [] if version == "3.2" else ["--yjit"]
    variables = os.environ | {"JITAGENT_OPTIONS": "paused"}
    with running(program, *jit, *hook(), *arguments, 60, cwd=folder, env=variables) as process:
        wait_until_warm(folder, 1.5)
        assert control(process.pid, "status").stdout == "paused\n" and not list(folder.glob("jit-*"))
        record(folder, "-F", 999, "-d", 2, "-p", process.pid)
        assert str(folder / f"jit-{process.pid}.dump") in control(process.pid, "start").stdout
        assert control(process.pid, "stop").stdout == "paused\n" and process.poll() is None
    judge_part_of_run(folder, samples_of(folder))


def test_the_hook_loads_from_a_path_with_blanks_and_keeps_the_users_options(folder):
    (folder / "my tools").mkdir()
    done = record(folder, "--", ruby(), "-e", SPIN + "spin; print Set", program=copy_of_build(folder / "my tools"),
                  env=os.environ | {"RUBYOPT": "-rset"})
    assert done.stdout == "Set" and spinning(folder)


@pytest.mark.parametrize("version", [case(v == "4.0", v) for v in ("3.1", "3.3", "3.4", "4.0")])
def test_stock_perf_gets_lines_for_yjit_and_we_join_stacks_by_time(folder, version):
    script = folder / "hot.rb"
    script.write_text("def hot(n)\n  sum = 0\n  while n > 0\n    sum += n * n % 7 + n / 3; n -= 1\n  end\nend\n"
                      "40_000.times { hot(1000) }\n")
    support.record(folder, [ruby(version), "--yjit", *hook(), script], "--call-graph", "dwarf")
    [dump] = folder.glob("jit-*.dump")
    support.jitstack("dump", "--check", dump)
    hot = [sample for sample in samples_of(folder) if "Object#hot" in names(sample)]
    mains = [frame for sample in hot for frame in sample["frames"] if frame["name"] == "<main>"]
    assert len(mains) > 0.95 * len(hot) and share(mains, lambda frame: frame.get("approximate")) == 100
    support.stock_inject(folder)
    places = support.perf_lines_of(folder, "stock.data", "Object#hot.*")
    assert share(places, lambda place: place in ("hot.rb:3", "hot.rb:4")) > 90


def test_a_host_that_is_not_ruby_is_left_alone(folder):
    script = f"import ctypes; ctypes.CDLL({support.agent('ruby')!r}).Init_jitagent(); print('alive')"
    done = run("/usr/bin/python3", "-c", script, cwd=folder)
    assert done.stdout == "alive\n" and "cannot confirm the layout" in done.stderr and not list(folder.iterdir())
