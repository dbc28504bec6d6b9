"""Exact Ruby stacks, on every supported version."""

import filecmp
import itertools
import json
import re
import shutil
import subprocess

import pytest
import support
from support import JITSTACK, PROGRAMS, case, names, ruby, run, samples_of, share
from support.recorder import Load, record, running, truth_program, wait_for

pytestmark = pytest.mark.usefixtures("sampling")
VERSIONS = ["3.1", "3.2", "3.3", "3.4", "4.0"]
JITS = ["--disable-yjit", "--yjit"]
USUAL = {("3.1", "--yjit", "perf"), ("3.1", "--disable-yjit", "timer"), ("4.0", "--yjit", "perf"),
         ("4.0", "--disable-yjit", "perf"), ("4.0", "--yjit", "timer")}


def ruby_frames(sample):
    """Those of methods and blocks. Generated code whose method is not known does not count."""
    return [frame for frame in sample["frames"]
            if frame["runtime"] == "ruby" and frame["kind"] != "stub" and not frame["name"].endswith("JIT code")]


def is_collecting(sample):
    return any(re.match("gc_|garbage_collect|rb_gc_", name) for name in names(sample))


@pytest.mark.parametrize("version, jit, sampler, seed", [
    case((version, jit, sampler) in USUAL and seed == 1, version, jit, sampler, seed)
    for version in VERSIONS for jit in JITS for sampler in ("perf", "timer") for seed in (1, 2, 3)
    if (version, jit) != ("3.2", "--yjit")])
def test_truth(folder, version, jit, sampler, seed):
    program, *arguments = truth_program("ruby", folder, ruby(version), seed)
    # The judge wants most samples in leaf functions, so compiling must be a small part of the run.
    seconds = 3 if jit != "--yjit" else 4 if version == "3.1" else 6
    said = record(folder, "-F", 999, "--sampler", sampler, "--", program, jit, *arguments, seconds).stderr
    assert "jitagent" not in said
    support.judge_truth(folder / "truth", samples_of(folder))


def test_truth_under_zjit(folder):
    program, *arguments = truth_program("ruby", folder, ruby("4.0"))
    record(folder, "-F", 499, "--", program, "--zjit", *arguments, 5)
    samples = samples_of(folder)
    support.judge_truth(folder / "truth", samples)
    assert any(frame.get("tier") == "zjit" for sample in samples for frame in sample["frames"])


def without_owner(name):
    """Before 3.4, Ruby's own labels leave the class out."""
    return re.sub(r"[\w:]+[#.](?=[^ ]+$)", "", name)


def as_ruby_tells_it(frames):
    """Ruby gives a C method the place of its caller."""
    path, place = [], None
    for frame in reversed(frames):
        place = [frame["file"], frame["line"]] if "file" in frame else place
        path.append([without_owner(frame["name"]), *(place or [])])
    return path[::-1]


@pytest.mark.parametrize("version, jit", [case((v, jit) in (("3.1", JITS[0]), ("4.0", JITS[1])), v, jit)
                                          for v in VERSIONS for jit in JITS if (v, jit) != ("3.2", "--yjit")])
def test_stacks_agree_with_caller_locations(folder, version, jit):
    printed = record(folder, "-F", 499, "--", ruby(version), jit, PROGRAMS / "ruby/traces.rb").stdout
    samples = samples_of(folder)
    probes = [json.loads(line) for line in printed.splitlines()]
    assert len(probes) == 11
    cut = 0
    for probe in probes:
        wanted = [[without_owner(label), *place] for label, *place in probe["path"]]
        inside = [sample for sample in samples if sample["pid"] == probe["pid"]
                  and probe["start"] < sample["time"] < probe["end"] and "Object#spin" in names(sample)]
        # After a stall of the machine, a walk may have no time left. Its stack then says so.
        stacks = [ruby_frames(sample) for sample in inside
                  if sample["end"] != "truncated" or len(ruby_frames(sample)) >= 2 + len(wanted)]
        cut += len(inside) - len(stacks)
        assert len(stacks) >= 5 and cut <= 3, probe["kind"]
        for frames in stacks:
            assert [frame["name"] for frame in frames[:2]] == ["Object#spin", "Object#probe"]
            # From 3.4 on, Ruby hides rescue frames, and shows the methods that it has in Ruby as if they were C.
            ours = [entry for entry in as_ruby_tells_it(frames[2:])
                    if not entry[0].startswith("rescue in") or version < "3.4"]
            assert [entry[0] for entry in ours] == [entry[0] for entry in wanted], probe["kind"]
            assert all(our in (their, their[:1]) or our[1].startswith("<internal:") or probe["kind"] == "rescue"
                       for our, their in zip(ours, wanted)), probe["kind"]
    everything = {name for sample in samples for name in names(sample)}
    assert {"block in Shop::Cart#total", "Shop::Cart.build", "Array#each", "Hash#each_pair"} <= everything


@pytest.mark.parametrize("version", [case(version == "4.0", version) for version in VERSIONS])
def test_each_ractor_has_its_own_stack(folder, version):
    script = """def left(n) = (n -= 1 while n > 0)
                def right(n) = (n -= 1 while n > 0)
                both = [Ractor.new { left(3e7.to_i) }, Ractor.new { right(3e7.to_i) }]
                both.each { |one| one.respond_to?(:join) ? one.join : one.take }"""
    record(folder, "-F", 499, "--", ruby(version), "-W0", "--disable-gems", "-e", script)
    busy = [sample for sample in samples_of(folder) if sample["tid"] != sample["pid"] and sample["thread"] != "jitagent"]
    assert share(busy, lambda sample: len({"Object#left", "Object#right"} & set(names(sample))) == 1) > 95
    assert 20 < share(busy, lambda sample: "Object#left" in names(sample)) < 80


@pytest.mark.parametrize("version", [case(version == "4.0", version) for version in VERSIONS if version != "3.2"])
def test_a_jit_that_the_program_enables_later_is_followed(folder, version):
    if version == "3.1":
        pytest.skip("3.1 has no RubyVM::YJIT.enable")
    script = """def hot(n)
                  sum = 0
                  n -= 1 while (sum += n * n % 7) && n > 0
                end
                print RubyVM::YJIT.enabled?
                RubyVM::YJIT.enable
                60_000.times { hot(1000) }"""
    assert record(folder, "-F", 999, "--", ruby(version), "-e", script).stdout == "false"
    hot = [ruby_frames(sample)[0] for sample in samples_of(folder) if "Object#hot" in names(sample)]
    assert share(hot, lambda frame: frame.get("tier") == "yjit" and frame["line"] == 3) > 80


def record_rdoc(folder, job):
    record(folder, "--", *job, "-o", "recorded", timeout=900)
    return [sample for sample in samples_of(folder) if sample["tid"] == sample["pid"]]


@pytest.mark.parametrize("version, jit", [case((v, jit) == ("4.0", "--yjit"), v, jit)
                                          for v in ("3.1", "4.0") for jit in JITS])
def test_rdoc_is_unchanged_and_has_stacks_once_the_hook_is_loaded(folder, version, jit):
    job = support.rdoc_job(ruby(version), jit, "net/http", "optparse.rb")
    run(*job, "-o", "plain", cwd=folder)
    samples = list(itertools.dropwhile(lambda sample: not ruby_frames(sample), record_rdoc(folder, job)))
    files = [path.relative_to(folder / "plain") for path in (folder / "plain").rglob("*.html")]
    assert len(files) > 50 and filecmp.cmpfiles(folder / "plain", folder / "recorded", files, shallow=False)[0] == files
    assert share(samples, ruby_frames) >= 98
    if version != "3.1":  # Debian's build has no symbols for the collector
        # At exit Ruby frees every object, when no Ruby code is running.
        in_a_collection = [each for each in samples if is_collecting(each) and "rb_ec_cleanup" not in names(each)]
        assert share(in_a_collection, ruby_frames) >= 98


def test_a_library_on_the_command_line_has_stacks_if_the_hook_comes_before_it(folder):
    (folder / "slow.rb").write_text("def spin = 30_000_000.times {}\nspin\n")
    record(folder, "--", ruby("3.1"), "-r", support.agent("ruby"), "-r./slow", "-e", "")
    assert share(samples_of(folder), lambda sample: "Object#spin" in names(sample)) > 50


@pytest.mark.full
@pytest.mark.parametrize("version, jit", [("3.1", "--disable-yjit"), ("3.4", "--yjit"), ("4.0", "--disable-yjit")])
def test_rdoc_over_the_whole_library_has_stacks_from_start_to_end(folder, version, jit):
    samples = record_rdoc(folder, support.rdoc_job(ruby(version), jit, "."))
    for what, part in (("all", samples), ("in the collector", list(filter(is_collecting, samples)))):
        if version != "3.1" or part is samples:
            print(f"{what}: {share(part, ruby_frames):.2f}% of {len(part)} have a Ruby stack")
            assert share(part, ruby_frames) >= 98


def test_a_forking_puma_under_load(folder):
    puma = shutil.which("puma")
    if not puma:
        raise support.Missing("Puma is not installed: Debian has it as puma")
    command = [puma, "--workers", 2, "--threads", 2, "--preload", "--bind", "tcp://127.0.0.1:0", PROGRAMS / "ruby/shop.ru"]
    with running(JITSTACK, "record", "-F", 499, "--", *command, cwd=folder, stderr=subprocess.DEVNULL) as recorder:
        port = next(int(found[1]) for line in recorder.stdout if (found := re.search(r"Listening on .*:(\d+)", line)))
        with Load(port) as one, Load(port) as two, Load(port) as three:
            wait_for(lambda: len(one.answers) > 400)
        recorder.terminate()
        recorder.wait(30)
    assert set(one.answers + two.answers + three.answers) == {b"32679"}
    samples = samples_of(folder)
    workers = {sample["pid"] for sample in samples if "Shop.checksum" in names(sample)}
    serving = [sample for sample in samples if sample["pid"] in workers and sample["thread"] != "jitagent"]
    print("with a Ruby stack:", share(serving, ruby_frames), "of", len(serving), "in", len(workers), "workers")
    assert samples[0]["pid"] not in workers and share(serving, ruby_frames) >= 98
