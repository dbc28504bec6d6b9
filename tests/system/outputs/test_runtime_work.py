"""What the runtime itself costs: garbage collection, compilation, class loading and the kernel."""

import re

import pytest
import support
from support import PROGRAMS, case, compile_java, jitstack
from support.profiles import document, java_frame, native_frame, samples, write_jsonl

LIBRUBY = "libruby-3.1.so.3.1.2"
KERNEL = native_frame("clear_page", "[kernel.kallsyms]", "kernel")
COLLECTING = {"name": "[garbage collection]", "runtime": "ruby"}
MAIN = java_frame("a.B.main", 1)


def script(name, file, runtime="ruby"):
    return {"name": name, "file": file, "line": 1, "runtime": runtime, "kind": "interpreted"}


def stripped(module):
    return native_frame("[unknown]", module)


def work_of(report, key="samples"):
    return {row["work"]: row[key] for row in report["work"] if row[key]}


@pytest.mark.parametrize("work, thread, frames", [
    ("garbage collection", "GC Thread#3", [stripped("libjvm.so"), KERNEL]),
    ("garbage collection", "java", [native_frame("GCTaskThread::run", "libjvm.so"), stripped("libjvm.so")]),
    ("garbage collection", "ruby", [script("f", "/a.rb"), COLLECTING, stripped(LIBRUBY)]),
    ("compilation", "C2 CompilerThre", [stripped("libjvm.so")]),
    ("compilation", "node", [script("f", "/a.js", "v8"), native_frame("v8::internal::Compiler::Compile", "node")]),
    ("class loading", "main", [MAIN, java_frame("java.lang.ClassLoader.loadClass", 2), java_frame("java.io.File.read", 3)]),
    ("class loading", "ruby", [script("f", "/a.rb"), script("Kernel#require", "/a.rb"), KERNEL]),
    ("program", "ruby", [script("Kernel#load", "/a.rb"), script("serve", "/b.rb"), stripped(LIBRUBY)]),
    ("program", "node", [script("Module._load", "node:internal/loader", "v8"), script("serve", "/a.js", "v8")]),
    ("kernel", "main", [MAIN, KERNEL]),
])
def test_frames_and_threads_tell_the_work_whatever_frames_are_shown(folder, work, thread, frames):
    path = write_jsonl(folder / "p.jsonl", samples(1, *frames, thread=thread))
    assert work_of(document("report", path)) == work_of(document("report", "--managed", path)) == {work: 1}


def test_no_function_gets_the_time_of_what_it_calls(folder):
    caller = script("f", "/a.rb")
    allocator = native_frame("rb_wb_protected_newobj_of", LIBRUBY)
    stacks = [*samples(1, caller, allocator), *samples(2, caller, allocator, stripped(LIBRUBY), stripped(LIBRUBY)),
              *samples(4, caller, COLLECTING, allocator, stripped(LIBRUBY)), *samples(8, caller, stripped(LIBRUBY)),
              *samples(16, caller, COLLECTING, allocator, native_frame("gc_mark", LIBRUBY))]
    functions = document("report", write_jsonl(folder / "p.jsonl", stacks))["functions"]
    assert {function["name"]: function["self"] for function in functions} == {
        allocator["name"]: 1, f"[{LIBRUBY}]": 2, "[garbage collection]": 4, "f": 8, "gc_mark": 16}


def assert_collector_took(folder, milliseconds):
    found = work_of(document("report", cwd=folder), "weight")["garbage collection"] / 1e6
    print(f"{found:.0f} ms in the report, and {milliseconds:.0f} ms by the runtime")
    assert milliseconds > 100 and found == pytest.approx(milliseconds, rel=0.25)


@pytest.mark.parametrize("version, collector", [
    case(True, 17, "Parallel"), case(False, 17, "Serial"), case(False, 25, "Parallel"),
    case(False, 8, "Parallel"), case(False, 8, "Serial")])
def test_the_jvms_collector_has_the_time_that_its_log_gives(folder, version, collector):
    log = "-XX:+PrintGCDetails" if version == 8 else "-Xlog:gc+cpu"
    command = [*compile_java(folder, support.java(version), "Survivors"), f"-XX:+Use{collector}GC",
               "-Xmx512m", log, "Survivors"]
    times = re.findall(r"(?i)(?:user|sys)=([\d.]+)", jitstack("record", "-F", 999, "--", *command, cwd=folder).stdout)
    assert_collector_took(folder, 1000 * sum(map(float, times)))


@pytest.mark.parametrize("version", [case(True, None), *(case(False, version) for version in (18, 22, 24, 26))])
def test_nodes_collector_has_the_time_that_its_collections_took(folder, version):
    command = [support.node(version), "--expose-gc", "--single-threaded-gc", "--no-incremental-marking",
               PROGRAMS / "collectors/garbage.js"]
    assert_collector_took(folder, float(jitstack("record", "-F", 999, "--", *command, cwd=folder).stdout))


@pytest.mark.parametrize("version", [case(True, "3.1"), case(False, "3.4"), case(False, "4.0")])
def test_rubys_collector_has_the_time_that_gc_stat_gives(folder, version):
    command = [support.ruby(version), PROGRAMS / "collectors/garbage.rb"]
    assert_collector_took(folder, float(jitstack("record", "-F", 999, "--", *command, cwd=folder).stdout))
