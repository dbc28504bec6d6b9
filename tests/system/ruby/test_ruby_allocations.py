"""The events `alloc` and `live` in Ruby: right lines and weights, and no harm to the program."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, TESTS, case, names, ruby, samples_of
from support.recorder import record, running

VERSIONS = ["3.1", "3.2", "3.3", "3.4", "4.0"]


def weight(samples, method, event="alloc", field="weight"):
    return sum(sample[field] for sample in samples if sample["event"] == event and f"Object#{method}" in names(sample))


def record_script(folder, version, events, script, *flags):
    return record(folder, "-e", events, "-F", 1999, "--", ruby(version), "-W0", "--disable-gems", *flags, "-e", script)


@pytest.mark.parametrize("version, jit, sampler", [
    case((version, jit, sampler) in (("3.1", "--disable-yjit", "timer"), ("4.0", "--yjit", "perf")), version, jit, sampler)
    for version in VERSIONS for jit in ("--disable-yjit", "--yjit", "--zjit") for sampler in ("perf", "timer")
    if (version, jit) != ("3.2", "--yjit") and (jit != "--zjit" or version == "4.0")])
def test_each_line_has_the_objects_that_it_made(sampling, folder, version, jit, sampler):
    program = TESTS / "phases/phases.rb"
    command = [ruby(version), jit, "--disable-gems", program, "allocs", 1.5]
    record(folder, "-e", "alloc", "-F", 999, "--sampler", sampler, "--", *command)
    samples = samples_of(folder)
    support.judge("phases/score.py", samples, "allocs", program, "--log", folder / "phases.tsv", "--need", 93)
    assert {sample["type"] for sample in samples if "Integer#to_s" in names(sample)} == {"String"}


@pytest.mark.parametrize("version", [case(version == "3.4", version) for version in VERSIONS])
def test_bytes_include_the_contents_of_large_objects(folder, version):
    record_script(folder, version, "alloc", """def small = "x" * 2000
                                               def large = "x" * 3_000_000
                                               50.times { 4000.times { small }; 4.times { large } }""")
    samples = samples_of(folder)
    assert weight(samples, "small") == pytest.approx(200_000 * 2040, rel=0.1)
    assert weight(samples, "large") == pytest.approx(200 * 3_000_000, rel=0.1)
    assert {sample["objects"] for sample in samples if sample["type"] == "[malloc]"} == {0}


@pytest.mark.parametrize("version, leak, compacts", [
    case((version, leak, compacts) in (("3.1", "contents", False), ("3.4", "none", False), ("4.0", "objects", True)),
         version, leak, compacts)
    for version in VERSIONS for leak in ("none", "objects", "contents") for compacts in (False, True)])
def test_only_a_leak_stays_alive(folder, version, leak, compacts):
    command = [ruby(version), "--disable-gems", PROGRAMS / "ruby/leaking.rb", leak, 4000, *["compact"] * compacts]
    leaked = int(record(folder, "-e", "alloc,live", "-F", 1999, "--", *command).stdout)
    samples = samples_of(folder)
    print(f"{weight(samples, f'leak_{leak}', 'live')} of {leaked} leaked bytes")

    # How many samples fall on the leak is chance, but what becomes of each is not.
    def count(method, event):
        return sum(sample["event"] == event and f"Object#{method}" in names(sample) for sample in samples)

    assert leak == "none" or count(f"leak_{leak}", "live") > 0.7 * count(f"leak_{leak}", "alloc")
    # A stale word on the machine's stack now and then keeps one request's objects.
    assert count("serve", "live") < count("serve", "alloc") / 400


def test_tracking_keeps_nothing_alive_and_starts_no_collection(folder):
    script = """freed = 0
                count = proc { freed += 1 }
                GC.disable
                collections = GC.count
                100_000.times { ObjectSpace.define_finalizer(Object.new, count) }
                sleep 0.2
                print GC.count - collections, " "
                GC.enable
                GC.start
                print freed"""
    collections, freed = map(int, record_script(folder, "4.0", "alloc,live", script).stdout.split())
    assert collections == 0 and freed > 99_990


RACTORS = """def before = 500_000.times { [1, _1] }
             def inside = 500_000.times { [1, _1] }
             def after = 500_000.times { [1, _1] }
             def pause = 30.times { sleep 0.01; 1000.times { [1, _1] } }
             def finish(ractor) = ractor.respond_to?(:join) ? ractor.join : ractor.take
             pause
             before
             finish(Class.new(Ractor).new { inside })
             5.times { finish(Ractor.new { r = Ractor.new { [1] }; r.respond_to?(:join) ? r.join : r.take; 1 }) }
             pause
             3.times { GC.start }
             pause
             after
             GC.start # a few garbage objects get promoted, and only this frees them
             print 'done'"""


@pytest.mark.parametrize("version", [case(version in ("3.1", "3.4", "4.0"), version) for version in VERSIONS])
def test_ractors_neither_crash_the_program_nor_stop_the_samples_in_silence(folder, version):
    done = record_script(folder, version, "alloc,live", RACTORS)
    samples = samples_of(folder)
    assert done.stdout == "done"
    assert sum("Ractor" in line for line in done.stderr.splitlines()) == (version != "4.0")
    for method in ["before", "after"] + ["inside"] * (version == "4.0"):
        assert weight(samples, method, field="objects") == pytest.approx(500_000, rel=0.1), method
        assert weight(samples, method, "live", "objects") < 5000


@pytest.mark.parametrize("version", [case(version == "3.1", version) for version in VERSIONS])
def test_a_forked_worker_has_allocations_and_leaks_of_its_own(folder, version):
    script = """def leak = Array.new(5000) { Object.new }
                Process.wait(fork { $kept = Array.new(100) { sleep 0.01; leak }; GC.start })"""
    record_script(folder, version, "alloc,live", script)
    samples = samples_of(folder)
    assert weight(samples, "leak", "live", "objects") >= 0.95 * weight(samples, "leak", "alloc", "objects") > 100_000


@pytest.mark.parametrize("version", [case(version == "3.4", version) for version in VERSIONS])
def test_the_programs_own_tracing_of_allocations_goes_on(folder, version):
    script = """require "objspace"
                def make = Array.new(100_000) { Object.new }
                ObjectSpace.trace_object_allocations { print make.map { ObjectSpace.allocation_sourceline(_1) }.uniq }
                make"""
    assert record_script(folder, version, "alloc,live", script).stdout == "[2]"
    assert weight(samples_of(folder), "make", field="objects") == pytest.approx(200_000, rel=0.15)


@pytest.mark.parametrize("version, jit", [
    case((version, jit) == ("4.0", "--yjit"), version, jit)
    for version in ("3.1", "3.3", "3.4", "4.0") for jit in ("--disable-yjit", "--yjit")])
def test_compaction_threads_and_forks(folder, version, jit):
    seconds = int(os.environ.get("JITSTACK_STRESS_SECONDS", 2))
    command = [ruby(version), jit, PROGRAMS / "ruby/churn.rb", seconds]
    done = record(folder, "-e", "cpu-clock,alloc,live", "-F", 2000, "--", *command, timeout=seconds + 60)
    assert done.stdout == "done\n" and "jitagent" not in done.stderr
    assert weight(samples_of(folder), "litter")


def resident(pid):
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.parametrize("version, rounds", [
    *(case(version == "3.1", version, 4) for version in VERSIONS), case(False, "4.0", 60)])
def test_a_running_program_can_be_recorded_again_and_again(folder, version, rounds):
    """Every other recorder is killed. The memory stays flat."""
    script = """def make(number) = $recent[number % 5000] = "order #{number} " * 50
                $recent = []
                Thread.new { 0.step { make(_1) } }
                puts "ready"
                $stdout.flush
                $stdin.read"""
    variables = os.environ | {"JITAGENT_OPTIONS": "paused"}
    command = [ruby(version), "--disable-gems", "-r", support.agent("ruby"), "-e", script]
    with running(*command, env=variables, stdin=subprocess.PIPE, cwd=folder) as host:
        host.stdout.readline()
        sizes = []
        for _ in range(rounds // 2):
            with running(JITSTACK, "record", "-e", "alloc,live", "-o", "killed", "-p", host.pid, cwd=folder) as recorder:
                with pytest.raises(subprocess.TimeoutExpired):
                    recorder.wait(0.5)
            record(folder, "-e", "alloc,live", "-d", 0.5, "-p", host.pid)
            assert weight(samples_of(folder), "make")
            sizes.append(resident(host.pid))
        host.stdin.close()
        assert host.wait(30) == 0
    assert max(sizes[len(sizes) // 2:]) - max(sizes[:len(sizes) // 2]) < 16 << 20
