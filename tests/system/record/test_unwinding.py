"""The recorder unwinds as it goes: what it stores, what it leaves out, and stacks that no copy has room for."""

import re
import struct
import subprocess
import time

import pytest
import support
from support import JITSTACK, PROGRAMS, case, convert, jitstack, names, run, samples_of, share
from support.file_layout import FramedFile
from support.recorder import compile_c, record, running, truth_program, wait_for

pytestmark = pytest.mark.usefixtures("sampling")

SECRET = bytes(ord("a") + i * 7 % 26 for i in range(64))
DEPTH = 5000
PERF_RECORD_COMPRESSED, JOURNAL_STACK_BASE = 81, 12


def unpacked(stream):
    """perf never ends its stream, which zstd reports after it has written all."""
    return subprocess.run(["zstd", "-qdc"], input=stream, capture_output=True).stdout


def stored_bytes(folder):
    """Of every file, with whatever is compressed in it unpacked."""
    files = {path.name: path.read_bytes() for path in (folder / "jitstack.rec").rglob("*") if path.is_file()}
    data, stream = files["perf.data"], b""
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("<IHH", data, at)
        stream += data[at + 8:at + size] if kind == PERF_RECORD_COMPRESSED else b""
        at += size
    return b"".join([*files.values(), unpacked(stream), *(unpacked(files[name]) for name in files if name.endswith(".zst"))])


def test_a_string_on_the_stack_is_stored_only_on_request(folder):
    program = [compile_c(folder, "secret_stack"), 0, 0.3]
    record(folder, "--", *program)
    assert SECRET not in stored_bytes(folder) and share(samples_of(folder), lambda s: "descend" in names(s)) > 80
    record(folder, "--keep-stacks", "--", *program)
    assert SECRET in stored_bytes(folder)


def test_the_frames_that_start_a_ruby_thread_are_stored_without_their_data(folder):
    """Ruby 3.1 has them beyond any copy, so its hook journals them. A killed recorder leaves that journal behind."""
    script = "Thread.new { 5_000_000.times { nil }; puts File.read('/proc/self/maps') }.join"
    maps = record(folder, "--keep-stacks", "-F", 999, "--", support.ruby("3.1"), "--disable-gems", "-e", script).stdout
    mapped = [range(*(int(end, 16) for end in line.split()[0].split("-"))) for line in maps.splitlines()]
    [journal] = (folder / "jitstack.rec").glob("jit-*.journal")
    [base] = [body for kind, _, body in FramedFile(journal.read_bytes()).records if kind == JOURNAL_STACK_BASE]
    words = struct.unpack_from(f"<{struct.unpack_from('<I', base, 8)[0] // 8}Q", base, 12)
    assert all(any(word in addresses for addresses in mapped) for word in words if word)
    assert share([s for s in samples_of(folder) if "Integer#times" in names(s)], lambda s: s["end"] == "root") > 95


def stacks_of(samples):
    return [(sample["time"], sample["end"], sample["frames"]) for sample in samples]


@pytest.mark.parametrize("language, version, options, sampler", [
    case(usual and sampler == "perf", language, version, options, sampler)
    for usual, language, version, options in [
        (True, "java", 17, []), (False, "java", 8, []), (False, "java", 25, []), (True, "js", 20, []),
        (False, "js", 26, ["--stress-compaction"]), (True, "ruby", "3.4", ["--yjit"]), (False, "ruby", "3.1", [])]
    for sampler in ("perf", "timer")])
def test_live_and_offline_unwinding_agree(folder, language, version, options, sampler):
    runtime = {"java": support.java, "js": support.node, "ruby": support.ruby}[language](version)
    _, *arguments = truth_program(language, folder, runtime)
    record(folder, "--keep-stacks", "--sampler", sampler, "-F", 999, "--", runtime, *options, *arguments, 1)
    live = samples_of(folder)
    (folder / "jitstack.rec/stacks.zst").unlink()
    assert stacks_of(live) == stacks_of(samples_of(folder)) and share(live, lambda s: "truth_main" in str(s["frames"])) > 20


def recursion(folder, language):
    if language == "java":
        run(support.java().resolve().with_name("javac"), "-d", folder, PROGRAMS / "java/Recursion.java")
        return [support.java(), "-Xss4m", "-cp", folder, "Recursion"]
    return [support.node(), PROGRAMS / "node/recursion.js"] if language == "js" else [
        support.ruby(), PROGRAMS / "ruby/recursion.rb"]


def path_of(sample):
    """The calls of the recursion, innermost first, up to the first that is not certain."""
    calls = [frame for frame in sample["frames"] if re.search(r"\b(even|odd)$", frame["name"])]
    certain = next((i for i, frame in enumerate(calls) if i and frame.get("approximate")), len(calls))
    return [frame["name"] for frame in calls[:certain]]


@pytest.mark.parametrize("language, sampler", [
    case(sampler == "perf" or language == "js", language, sampler)
    for language in ("java", "js", "ruby") for sampler in ("perf", "timer")])
def test_a_deep_recursion_is_whole_and_no_join_is_wrong(folder, language, sampler):
    record(folder, "--sampler", sampler, "--", *recursion(folder, language), DEPTH, 4)
    lines = [line.rsplit(" ", 1) for line in jitstack("convert", "-f", "folded", cwd=folder).stdout.splitlines()]
    stacks = [stack for stack, count in lines if re.search(r"\bwork\b", stack[-2000:]) for _ in range(int(count))]
    assert share(stacks,
                 lambda stack: "[truncated]" not in stack and len(re.findall(r"\b(even|odd)\b", stack)) > DEPTH) >= 95
    paths = [path_of(s) for s in samples_of(folder, "--time", "3-3.5")
             if any(name.endswith("work") for name in names(s)[:8])]
    assert sum(len(calls) > DEPTH for calls in paths) > 0.7 * len(paths)
    # A compiler may merge the innermost calls of two paths.
    assert all(calls[8:-9] == calls[16:-1] for calls in paths), "a path repeats after eight calls"


def test_twelve_megabytes_are_read_from_a_process_without_an_agent_and_marked(folder):
    record(folder, "--", compile_c(folder, "secret_stack"), 12, 1)
    working = [sample for sample in samples_of(folder) if "work" in names(sample)]
    whole = [sample for sample in working if sample["end"] == "root" and names(sample).count("descend") == 12 * 64 + 1]
    assert len(whole) > 0.95 * len(working)
    assert all(s["frames"][-1].get("approximate") and not s["frames"][names(s).index("work")].get("approximate")
               for s in whole)


def test_only_sampled_code_is_kept_and_inject_and_annotate_have_it(folder):
    record(folder, "-F", 999, "--", *truth_program("js", folder), 1)
    recording = folder / "jitstack.rec"
    [dump] = recording.glob("jit-*.dump*")
    loads = [entry for entry in support.records_of(dump) if entry["kind"] == "load"]
    assert 0 < len(loads) < 1000 and not (recording / "agents").exists(), "an empty program has over 2,000"
    assert not jitstack("dump", "--check", dump).stderr
    jitstack("inject", "-i", recording / "perf.data", "-o", "injected.data", cwd=folder)
    assert share(support.perf_script_samples(folder, "injected.data"), lambda s: "truth_main" in names(s)) > 50
    hottest = next(name for sample in reversed(samples_of(folder)) if (name := names(sample)[0]).startswith("truth_12"))
    assert re.search(r"\b(add|cmp|mov)\w* ", jitstack("annotate", hottest, cwd=folder).stdout)


def test_compressed_dumps_and_journals_are_read(folder):
    record(folder, "--", *truth_program("js", folder), 0.5)
    before = samples_of(folder)
    run("zstd", "-q", "--rm", *(folder / "jitstack.rec").glob("jit-*"))
    assert samples_of(folder) == before


def test_damaged_stacks_give_a_warning_and_cost_no_sample(folder):
    record(folder, "-F", 999, "--", compile_c(folder, "spin"), 1)
    stacks, count = folder / "jitstack.rec/stacks.zst", len(samples_of(folder))
    run("zstd", "-qd", stacks, "-o", folder / "plain")
    plain = (folder / "plain").read_bytes()
    for damaged in (plain[:len(plain) // 2], plain[:16] + b"\xff" * 100, plain[:8] + bytes(8) + plain[16:], b""):
        (folder / "plain").write_bytes(damaged)
        run("zstd", "-qf", folder / "plain", "-o", stacks)
        samples, said = convert(folder)
        assert len(samples) == count and "stacks.zst" in said
        assert share(samples[-100:], lambda s: s["end"] == "truncated" and "spin_for" in names(s)) > 80


def test_the_folder_converts_while_it_is_being_written(folder):
    def truth_samples():
        return [sample for sample in samples_of(folder) if "truth_main" in names(sample)]

    with running(JITSTACK, "record", "-F", 999, "--", *truth_program("js", folder), 60, cwd=folder):
        wait_for((folder / "truth/window.json").exists)
        samples = wait_for(lambda: len(found := truth_samples()) > 200 and found)
        lately = time.strftime("%H:%M:%S", time.localtime(time.time() - 600)) + time.strftime("-%H:%M:%S")
        assert samples_of(folder, "--time", lately)
    assert share(samples, lambda sample: all(frame["name"] != "[unknown]" for frame in sample["frames"]
                                             if frame["runtime"] != "native")) > 99
