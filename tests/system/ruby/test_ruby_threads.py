"""What the hook knows of a Ruby thread beside its frames: its name, and whether it is collecting garbage."""

import json
import subprocess

import pytest
from support import PROGRAMS, case, jitstack, names, ruby, samples_of, share
from support.recorder import record, running

VERSIONS = ["3.1", "3.2", "3.3", "3.4", "4.0"]
TITLE = "shop: cluster worker 3 [checkout]"
LABEL = "[garbage collection]"


@pytest.mark.parametrize("version, sampler", [
    case((version, sampler) in (("3.1", "perf"), ("4.0", "timer")), version, sampler)
    for version in VERSIONS for sampler in ("perf", "timer")])
def test_a_sample_has_the_name_that_its_thread_had_then(sampling, folder, version, sampler):
    record(folder, "-F", 499, "--sampler", sampler, "--", ruby(version), "--disable-gems", PROGRAMS / "ruby/named.rb")
    samples = samples_of(folder)
    wanted = {"untitled": ruby(version).name, "titled": TITLE, "first_name": "orders of the northern region 1",
              "second_name": "orders of the northern region 2"}
    for method, name in wanted.items():
        assert {sample["thread"] for sample in samples if f"Object#{method}" in names(sample)} == {name}


@pytest.mark.parametrize("version", [case(version in ("3.1", "4.0"), version) for version in VERSIONS])
def test_bt_has_whole_names_and_the_title(version):
    with running(ruby(version), "--disable-gems", PROGRAMS / "ruby/named.rb", "wait", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        stacks = map(json.loads, jitstack("bt", "-f", "jsonl", "-p", process.pid).stdout.splitlines())
    assert {stack["thread"] for stack in stacks} >= {TITLE, "orders of the northern region 2"}


def record_collecting(folder, version, *arguments):
    """The samples, and the collector's time by Ruby's own count."""
    done = record(folder, "-F", 499, "--", ruby(version), "--disable-gems", PROGRAMS / "ruby/collecting.rb", *arguments)
    return samples_of(folder), int(done.stdout)


@pytest.mark.parametrize("version", [case(version == "3.1", version) for version in VERSIONS])
def test_the_collectors_time_is_labelled_below_the_line_that_set_it_off(sampling, folder, version):
    samples, counted = record_collecting(folder, version)
    labelled = [sample for sample in samples if LABEL in names(sample)]
    print(f"{sum(sample['weight'] for sample in labelled)} ns labelled, {counted} ns counted")
    assert sum(sample["weight"] for sample in labelled) == pytest.approx(counted, rel=0.25)
    assert share(labelled, lambda sample: sample["frames"][names(sample).index(LABEL) + 1]["runtime"] == "ruby") > 99


@pytest.mark.parametrize("version", [case(version == "4.0", version) for version in VERSIONS])
def test_a_thread_that_works_without_the_gvl_is_not_labelled(sampling, folder, version):
    samples, _ = record_collecting(folder, version, "with a compressor")
    assert share(samples, lambda sample: LABEL in names(sample)) > 3
    compressing = [sample for sample in samples if sample["frames"][0].get("module", "").startswith("libz.")]
    assert share(compressing, lambda sample: LABEL in names(sample)) == 0


@pytest.mark.parametrize("version", [case(version in ("3.1", "4.0"), version) for version in VERSIONS])
def test_a_wait_is_for_the_gvl_from_the_moment_that_the_thread_is_ready(folder, version):
    """The sleeper is woken at once each time, and must then wait for the end of a time slice."""
    script = """def sleeps = sleep(0.3)
                def is_kept_waiting = sleep(0.001)
                Thread.new { Integer("1") }.join
                sleeps
                Thread.new { loop {} }
                5.times { is_kept_waiting }"""
    record(folder, "-e", "wall", "--", ruby(version), "--disable-gems", "-e", script)
    waits = [sample for sample in samples_of(folder) if sample["event"] == "off-cpu"]
    for method, kind in (("sleeps", "sleep"), ("is_kept_waiting", "gvl")):
        blocked = [wait for wait in waits if f"Object#{method}" in names(wait) and wait["wait"] != "runnable"]
        of_that_kind = sum(wait["weight"] for wait in blocked if wait["wait"] == kind)
        assert of_that_kind > 0.7 * sum(wait["weight"] for wait in blocked)
    assert not any("Kernel#Integer" in names(wait) and wait["wait"] != "runnable" for wait in waits)
