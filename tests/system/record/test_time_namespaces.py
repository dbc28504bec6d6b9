"""A time namespace shifts a process's monotonic clock, but not the times of the kernel's samples."""

import os

import pytest
import support
from support import Missing, case, names, run, samples_of, share
from support.recorder import record, running

SPINNING = {
    "node": ["-e", """function spin(x) { for (let i = 0; i < 1e6; i++) x = (x * 31 + i) | 0; return x; }
        console.log("ready");
        while (process.cpuUsage().user < 1e6 * process.argv[1]) spin(1);"""],
    "ruby": ["-e", """def spin = 10_000.times { _1 * 31 }
        STDOUT.sync = true; puts "ready"
        spin while Process.times.utime < ARGV[0].to_f"""],
}


def shifted(seconds):
    rights = ["--user", "--map-current-user", "--keep-caps"] if os.geteuid() else []
    prefix = ["unshare", *rights, "--time", f"--monotonic={seconds}", "--fork"]
    if run(*prefix, "true", check=False).returncode:
        raise Missing("time namespaces are not to be had")
    return prefix


def spinning(runtime, seconds, *flags):
    return [getattr(support, runtime)(), *flags, *SPINNING[runtime], seconds]


def assert_named(folder):
    """The later half of the samples is past the start-up."""
    busy = [sample for sample in samples_of(folder) if sample["tid"] == sample["pid"]]
    late = busy[len(busy) // 2:]
    assert share(late, lambda sample: any(name.endswith("spin") for name in names(sample))) > 70


@pytest.mark.parametrize("runtime, sampler, seconds", [
    case(True, "node", "perf", 86400), case(True, "ruby", "timer", -30), case(False, "node", "timer", 86400),
    case(False, "ruby", "perf", -30)])
@pytest.mark.parametrize("inside", ["program", "both"])
def test_a_launched_program(sampling, folder, runtime, sampler, seconds, inside):
    outer, inner = (shifted(seconds), []) if inside == "both" else ([], shifted(seconds))
    record(folder, "-F", 999, "--sampler", sampler, "--", *inner, *spinning(runtime, 0.6), prefix=outer)
    assert_named(folder)


@pytest.mark.parametrize("sampler", [case(True, "perf"), case(False, "timer")])
def test_an_attached_program(sampling, folder, sampler):
    with running(*shifted(86400)[:-1], "sh", "-c", '"$@" & echo $! >pid; wait', "sh", *spinning("node", 60),
                 cwd=folder) as shell:
        shell.stdout.readline()
        record(folder, "-F", 999, "--sampler", sampler, "-d", 2, "-p", (folder / "pid").read_text())
    assert_named(folder)


@pytest.mark.parametrize("seconds", [86400, -30])
@pytest.mark.parametrize("producer", ["agent", "v8"])
def test_stock_perf(sampling, folder, producer, seconds):
    flags = support.node_agent() if producer == "agent" else ["--perf-prof"]
    support.record(folder, [*shifted(seconds), *spinning("node", 0.5, *flags)])
    assert_named(folder)


def test_stock_perf_and_a_jvm_in_one_namespace(sampling, folder):
    java = [*support.compile_java(folder, support.java(), "Rounds"), support.java_agent(), "Rounds"]
    perf = support.perf_record_command(*support.STACK_COPIES)
    run(*shifted(86400), *perf, "-o", "perf.data", "--", *java, cwd=folder, input="20\n")
    frames = [frame for sample in samples_of(folder) for frame in sample["frames"] if frame["runtime"] in ("jvm", "jit")]
    assert share(frames, lambda frame: "file" in frame or frame["kind"] == "stub") > 95


def test_a_child_that_is_forked_into_another_namespace(sampling, folder):
    script = """require "fiddle"
        NEW_TIME = 0x80
        unshare = Fiddle::Function.new(Fiddle::Handle::DEFAULT["unshare"], [Fiddle::TYPE_INT], Fiddle::TYPE_INT)
        abort "no unshare" unless unshare.call(NEW_TIME).zero?
        File.write("/proc/self/timens_offsets", "monotonic 86400 0")
        def spin = 10_000.times { _1 * 31 }
        Process.wait(fork { spin while Process.times.utime < 0.6 })"""
    record(folder, "-F", 999, "--", *shifted(1000), support.ruby(), "-e", script)
    assert_named(folder)
