"""Stacks through code that has no unwind information, and past what a copy can hold."""

import pytest
from support import (PROGRAMS, STACK_COPIES, case, compile_java, installed, java, java_agent, names, record,
                     recorder, remove_perf_maps, ruby, run, samples_of, share)

pytestmark = pytest.mark.usefixtures("sampling")
GAP = "[frames with no unwind information]"
JNI_LIBRARY = """
__attribute__((noinline)) static long loop(long n) { volatile long x[40] = {0}; while (n--) x[7] += n; return x[7]; }
long Java_Unpacking_spin(void *env, void *class, long n) { CLOBBER; return loop(n) + 1; }
"""
STYLES = {
    "plain": ["-DCLOBBER="],
    "frame pointers": ["-DCLOBBER=", "-fno-omit-frame-pointer"],
    "rbp in other use": ['-DCLOBBER=register long r asm("rbp") = 1; asm volatile("" : : "r"(r))'],
}


@pytest.mark.parametrize("version, mode, style", [
    case(version == 17 and (mode == "-Xint") == (style == "rbp in other use"), version, mode, style)
    for version in (8, 17, 25) for mode in ("-Xint", "-Xmixed") for style in STYLES])
def test_a_deleted_jni_library_keeps_its_native_method(folder, version, mode, style):
    run("cc", "-O2", "-shared", "-fPIC", *STYLES[style], "-o", folder / "libgone.so", "-xc", "-", input=JNI_LIBRARY)
    command = [*compile_java(folder, java(version), "Unpacking"), mode, java_agent()]
    record(folder, [*command, "Unpacking", folder / "libgone.so"], *STACK_COPIES)
    inside = [sample for sample in samples_of(folder) if sample["frames"][0].get("module") == "libgone.so"]

    def is_whole(sample):
        second = sample["frames"][1]
        is_accounted_for = second["name"] == GAP or second.get("module") == "libgone.so"
        return is_accounted_for and names(sample)[2:4] == ["Unpacking.spin", "Unpacking.main"] and sample["end"] == "root"

    assert share(inside, is_whole) > 97


@pytest.mark.parametrize("host_flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("style", ["frame-pointers", "no-frame-pointers"])
def test_a_jit_with_only_a_perf_map_keeps_every_caller(folder, style, host_flag):
    run("cc", "-O2", "-D_GNU_SOURCE", host_flag, PROGRAMS / "native/bare_jit.c", "-o", folder / "bare_jit")
    record(folder, [folder / "bare_jit", style], *STACK_COPIES)
    samples = samples_of(folder)
    remove_perf_maps(samples)
    for leaf in ("leaf", "spin_in_c"):
        assert share([sample for sample in samples if names(sample)[0] == leaf],
                     lambda s: names(s)[1:6] == ["inner", "middle", "outer", "enter", "main"] and s["end"] == "root") == 100


@pytest.mark.parametrize("version", [case(True, "3.13"), case(False, "3.12")])
def test_cpythons_trampolines_keep_every_caller(folder, version):
    (folder / "work.py").write_text(
        "def inner():\n    return sum(i * i for i in range(50000))\n"
        "def middle():\n    return inner()\n"
        "def outer():\n    for _ in range(200):\n        middle()\n"
        "outer()\n")
    record(folder, [installed(f"python{version}", "bin/python3"), "-X", "perf", "work.py"], *STACK_COPIES)
    samples = samples_of(folder)
    remove_perf_maps(samples)

    def is_whole(sample):
        python = [frame["name"] for frame in sample["frames"] if frame["runtime"] == "jit"]
        return python[1:] == ["inner", "middle", "outer", "<module>"] and sample["end"] == "root"

    assert share([sample for sample in samples if "inner.<locals>.<genexpr>" in names(sample)], is_whole) > 99


@pytest.mark.parametrize("version, sampler", [
    case(version == "3.1", version, sampler) for version in ("3.1", "3.2", "3.3", "4.0") for sampler in ("perf", "timer")])
def test_every_ruby_thread_reaches_its_root(folder, version, sampler):
    program = "def spin = 2_000_000.times { |i| i * i }; 2.times { Array.new(3) { Thread.new { spin } }.each(&:join) }"
    recorder.record(folder, "-F", 499, "--sampler", sampler, "--", ruby(version), "-e", program)
    spinning = [sample for sample in samples_of(folder) if "Object#spin" in names(sample)]
    # A sample in the hook's signal handler has a copy of the signal stack, and says that the rest is unreadable.
    outside_handler = [sample for sample in spinning if sample["end"] != "unreadable"]
    assert len(outside_handler) > 0.97 * len(spinning)
    assert share(outside_handler, lambda s: s["end"] == "root" and s["frames"][-1].get("module") == "libc.so.6") > 99
