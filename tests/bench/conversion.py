"""Measures `jitstack convert` and `jitstack inject` beside their peers."""

import support
from measuring import CONVERT, compare, javac, measure, medians, sample_count, show
from support import JITSTACK, STACK_COPIES, record

INJECT = ["inject", "--jit", "-i", "perf.data", "-o", "out.data"]


def record_large(folder, seconds=6):
    record(folder, [support.build_minijit(folder), 100000, 1000, seconds], rate=40000)


def convert(folder):
    samply = [support.installed("samply", "bin/samply"), "import", "-s", "perf.data", "-o", "profile.json.gz"]
    record_large(folder)
    ours, theirs = medians(folder, CONVERT, samply)
    compare("convert, minijit, beside samply import", ours, theirs)
    count = sample_count(folder)
    record_large(folder, 30)
    [longer] = medians(folder, CONVERT, rounds=3)
    show(f"convert, {sample_count(folder) / count:.1f} times the {count} samples",
         f"{longer[0] / ours[0]:.1f}x the time", f"{longer[1]:.0f} MB")


def compare_injects(folder, what):
    """perf's files would make later runs slower, so it runs once, between ours."""
    before = [measure(folder, JITSTACK, *INJECT) for _ in range(3)]
    files = len(list(folder.glob("out.data.jit/*")))
    theirs = measure(folder, "perf", "--buildid-dir", folder / "build-ids", *INJECT)
    compare(what, sorted(before + [measure(folder, JITSTACK, *INJECT) for _ in range(2)])[2], theirs)
    show("    its ELF files", f"{files}", f"against {len(list(folder.glob('jitted-*.so')))}")


def inject(folder):
    record_large(folder)
    compare_injects(folder, "inject, minijit, beside perf inject")


def inject_tsc(folder):
    record(folder, [support.node(), "--perf-prof", *support.tsc_job()])
    compare_injects(folder, "inject, tsc under --perf-prof, beside perf inject")


def unwind(folder):
    script = ["perf", "script", "--no-inline"]
    program = [support.java(), support.java_agent(), *support.build_truth("java", folder / "truth", support.java())]
    record(folder, [*program, 6], *STACK_COPIES)
    ours, theirs = medians(folder, CONVERT, script)
    compare("convert, stack copies of a truth program, beside perf script", ours, theirs)
    record(folder, [*program, 30], *STACK_COPIES)
    longer, theirs = medians(folder, CONVERT, script, rounds=1)
    compare("    five times as long", longer, theirs)
    record(folder, [*javac(), f"-J{support.java_agent()}", *support.javac_job(folder)], *STACK_COPIES)
    compare("convert, stack copies of javac, beside perf script", *medians(folder, CONVERT, script, rounds=3))


BENCHMARKS = [convert, inject, inject_tsc, unwind]
