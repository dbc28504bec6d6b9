"""Programs whose C library is musl, as on Alpine. The Ruby is that of scripts/build-musl-ruby."""

import os
import re
import shutil

import pytest
import support
from support import ROOT, TESTS, Missing, jitstack, names, records_of, run, samples_of, share
from support.backtraces import assert_same_frames, backtraces, hanging, make_core, managed, thread_in, trouble
from support.recorder import copy_of_build, judge_part_of_run, record, running, truth_program, wait_until_warm

# As much of V8's API as the agent insists on, with one piece of code, which a second thread runs.
V8_STAND_IN = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include "agent/v8/event.h"
static const char count_down[] = "\x48\xff\xcf\x75\xfb\xc3";
static void (*code)(long);
const char *_ZN2v82V810GetVersionEv(void) { return "1.0"; }
void *_ZN2v87Isolate10GetCurrentEv(void) { return &code; }
void _ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE(
        void *isolate, int options, void (*handler)(const struct v8_event *)) {
    handler(&(struct v8_event){V8_CODE_ADDED, V8_EVENT_MACHINE_CODE, code, 6, .name = {"Stub:count_down", 15}});
}
void *work(void *unused) {
    while (clock() < CLOCKS_PER_SEC / 2) code(1000000);
    return 0;
}
int main(int argc, char **argv) {
    pthread_t thread;
    code = memcpy(mmap(0, 6, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), count_down, 6);
    ((void (*)(void *))dlsym(dlopen(argv[1], RTLD_NOW), "jitagent_v8_install"))(0);
    return pthread_create(&thread, 0, work, 0) || pthread_join(thread, 0);
}
"""
LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    void *agent = dlopen(argv[1], RTLD_NOW);
    return agent && dlsym(agent, argv[2]) ? 0 : puts(dlerror()) >= 0;
}
"""
TABLE_FINDER = r"""
#include "agent/v8/symbols.h"
const char exported[300] = "a";
__attribute__((visibility("hidden"))) const char hidden[400] = "b";
int main(void) {
    size_t sizes[2];
    return find_symbol(main, "exported", &sizes[0]) != exported || sizes[0] != 300 ||
           find_symbol(main, "hidden", &sizes[1]) != hidden || sizes[1] != 400;
}
"""


def musl_agent(runtime):
    if not shutil.which("musl-gcc"):
        raise Missing("musl-gcc is not installed: Debian has it in musl-tools")
    return jitstack("path", "--musl", runtime).stdout.strip()


def musl_program(folder, source, *arguments):
    musl_agent("node")
    run("musl-gcc", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/include", "-rdynamic", "-o", folder / "program",
        "-xc", "-", *arguments, input=source)
    return folder / "program"


@pytest.fixture
def ruby(sampling):
    program = support.RUNTIMES / "ruby-musl/bin/ruby"
    if not program.exists():
        raise Missing("there is no Ruby for musl: scripts/build-musl-ruby")
    return program


def test_musl_loads_each_agent_with_all_of_its_imports(folder):
    loader = musl_program(folder, LOADER)
    for runtime, entry in (("jvm", "Agent_OnLoad"), ("node", "napi_register_module_v1"), ("ruby", "Init_jitagent")):
        run(loader, musl_agent(runtime), entry)


def test_the_writer_describes_the_tiny_jit(folder):
    source = (ROOT / "examples/tiny_jit.c").read_text()
    run(musl_program(folder, source, ROOT / "agent/library/writer.c", "-xnone", support.BUILD / ".libs/musl/shared.a"),
        cwd=folder)
    dump = next(folder.glob("jit-*.dump"))
    for path in (dump, dump.with_suffix(".journal")):
        jitstack("dump", "--check", path)
    assert [entry["name"] for entry in records_of(dump) if entry["kind"] == "load"] == ["count"]
    assert re.findall(r"file=(\S+) line=(\d+)", jitstack("dump", dump).stdout)[:3] == [
        ("count.tiny", "6"), ("lib.tiny", "2"), ("count.tiny", "8")]


def test_the_node_agent_serves_the_recorder_and_samples_by_timer(folder):
    record(folder, "--sampler", "timer", "--", musl_program(folder, V8_STAND_IN), musl_agent("node"))
    assert share(samples_of(folder), lambda sample: "count_down" in names(sample)[0]) > 90


def test_v8s_tables_are_found_whether_exported_or_not(folder):
    sources = ["agent/v8/symbols.c", "agent/core/linking/loaded_file.c", "agent/core/own_memory.c"]
    run(musl_program(folder, TABLE_FINDER, *(ROOT / source for source in sources)))


@pytest.mark.full
@pytest.mark.parametrize("jit, sampler", [(jit, sampler) for jit in ("--yjit", "--disable-yjit")
                                          for sampler in ("perf", "timer")])
def test_truth_in_a_launched_ruby(folder, ruby, jit, sampler):
    program, *arguments = truth_program("ruby", folder, ruby)
    said = record(folder, "-F", 999, "--sampler", sampler, "--", program, jit, *arguments, 3).stderr
    assert "jitagent" not in said
    support.judge_truth(folder / "truth", samples_of(folder))


@pytest.mark.full
def test_truth_in_a_ruby_that_is_attached_to(folder, ruby):
    program, *arguments = truth_program("ruby", folder, ruby)
    with running(program, "--yjit", "-r", musl_agent("ruby"), *arguments, 60, cwd=folder,
                 env=os.environ | {"JITAGENT_OPTIONS": "paused"}) as process:
        wait_until_warm(folder, 1.5)
        record(folder, "-F", 999, "-d", 2, "-p", process.pid)
    judge_part_of_run(folder, samples_of(folder))


@pytest.mark.full
def test_one_recording_has_programs_of_both_libraries(folder, ruby):
    script = "def %s = 3_000_000.times { }; %s"
    record(folder, "--", ruby, "-e", f"{script % ('on_musl', 'on_musl')}; exec(*ARGV)", "--",
           support.ruby(), "-e", script % ("on_glibc", "on_glibc"))
    assert {"Object#on_musl", "Object#on_glibc"} <= {name for sample in samples_of(folder) for name in names(sample)}


@pytest.mark.full
def test_a_build_without_agents_for_musl_says_so(folder, ruby):
    done = record(folder, "--", ruby, "-e", "print 1", program=copy_of_build(folder))
    assert done.stdout == "1" and "its C library is musl" in done.stderr


@pytest.mark.full
@pytest.mark.parametrize("events, mode, seconds, need", [("wall", "waits", 8, 95), ("alloc", "allocs", 1.5, 93)])
def test_waits_and_allocations(folder, ruby, events, mode, seconds, need):
    program = TESTS / "phases/phases.rb"
    record(folder, "-e", events, "-F", 499, "--", ruby, program, mode, seconds)
    support.judge("phases/score.py", samples_of(folder), mode, program, "--log", folder / "phases.tsv", "--need", need)


def assert_in_trouble(threads, trace):
    assert_same_frames(managed(thread_in(threads, "trouble_in_c")), trace)
    assert [thread["end"] for thread in threads] == ["root"] * len(threads)


@pytest.mark.full
def test_bt_of_a_live_process(folder, ruby):
    with hanging(folder, trouble(folder, "ruby", runtime=ruby)) as (process, trace):
        assert_in_trouble(backtraces("-p", process.pid), trace)


@pytest.mark.full
@pytest.mark.parametrize("cause", ["segfault", "abort"])
def test_bt_of_a_core(folder, ruby, cause):
    core, trace = make_core(folder, trouble(folder, "ruby", flags=["--yjit"], runtime=ruby), cause)
    assert_in_trouble(backtraces(core), trace)
