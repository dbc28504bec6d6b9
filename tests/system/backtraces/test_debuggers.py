"""The scripts, in real gdb and lldb, on cores and on live processes that had no agent."""

import re

import pytest
import support
from support import case, run
from support.backtraces import HANG, SOURCES, USUAL, VERSIONS, backtraces, hanging, make_core, managed, thread_in, trouble
from support.debuggers import gdb, lldb

# Ruby 3.1's YJIT compiles less, and lldb takes a quarter of a minute over the symbols of some builds of Node.
CHOSEN = USUAL | {"js": 24, "ruby": "4.0"}
EACH_VERSION = [case(version == CHOSEN[language], language, version)
                for language in VERSIONS for version in VERSIONS[language]]
ORDER = {"java": "Trouble.order", "js": "order"}
SELECT_MACHINE_FRAME = "python while gdb.selected_frame().type() == gdb.INLINE_FRAME: gdb.selected_frame().older().select()"


def troubled(folder, language, version=None):
    flags = {"java": [], "js": ["--no-concurrent-recompilation"], "ruby": ["--yjit"]}[language]
    if language == "ruby" and "+YJIT" not in run(support.ruby(version or CHOSEN[language]), "--yjit", "-v").stdout:
        pytest.skip(f"this Ruby {version} has no YJIT, and so no generated code for a debugger to select")
    return trouble(folder, language, version or CHOSEN[language], flags)


def places(text, language):
    """Each frame in that language's program, as its name and line."""
    frame = r"(?m)^[ *]*#\d+ +(?:0x\w+ in |\w+ (?:compiled|inlined|interpreted) +)?(.+?)(?:\(\S*\)| \[.*\] \(\)| \(\))?"
    place = rf" at (?:\S*/)?{SOURCES[language]}:(\d+)(?: \[.*)?$"
    return [(name, int(line)) for name, line in re.findall(frame + place, text)]


def expected_places(thread, language):
    found = [(frame["name"], frame["line"]) for frame in managed(thread)
             if frame.get("file", "").endswith(SOURCES[language]) and "line" in frame]
    assert len(found) >= 7
    return found


def check_gdb(folder, language, trace, threads, *target):
    crashed = thread_in(threads, "trouble_in_c")
    select = f"python next(t for t in gdb.selected_inferior().threads() if t.ptid[1] == {crashed['tid']}).switch()"
    save = expected_places(crashed, language)[0][0]
    _, stack, everything, _, listing, code, up, back = gdb(folder, [
        select, "bt", "thread apply all bt", f"frame function {save if language == 'ruby' else ORDER[language]}", "list",
        "disassemble", "up", "bt"], *target)
    assert places(stack, language) == expected_places(crashed, language) == places(back, language)
    assert places(stack, language)[0][1] == trace[0][1]
    assert re.search(r"trouble_in_c .* at \S*trouble.c:\d+", stack) and "Backtrace stopped" not in everything
    # Without libc's debug file, clone has no name.
    assert re.search(r" (clone3?|_start|main) \(| in  \(\) at \S*/libc\.so", stack.strip().splitlines()[-1])
    assert any(name.endswith("idle") for name, _ in places(everything, language))
    assert re.search(rf"(?m)^{trace[0][1]}\s+(native\.)?act\(how, trace", listing), listing
    assert language == "ruby" or f"{trace[1][1]}\t" in up and "save(how);" in up, up
    assert "Dump of assembler code for function" in code and (language == "ruby" or re.search(r"call.*\n=> 0x", code))


def check_lldb(folder, language, threads, *target):
    crashed = thread_in(threads, "trouble_in_c")
    select = f"script lldb.debugger.GetSelectedTarget().process.SetSelectedThreadByID({crashed['tid']})"
    ruby_only = ["rbbt", f"rbbt {thread_in(threads, 'park')['fiber']}"] if language == "ruby" else []
    _, plain, _, stack, alias, everything, *ruby = lldb(folder, [
        select, "bt", "up 2", "jitbt", "jbt", "jitbt all", *ruby_only], *target)
    wanted = expected_places(crashed, language)
    assert places(stack, language) == wanted == places(alias, language)
    assert len(re.findall(r"(?m)^\* #", stack)) == 1 and not re.search(r"(?m)^\* #0 ", stack)
    assert everything.count("\nThread ") >= 2 and "idle" in everything
    assert re.search(rf"jit-\S+`.*{re.escape(wanted[0][0])} at {SOURCES[language]}:{wanted[0][1]}\n", plain), plain
    assert re.search(r"`(__)?(clone3?|_start)|`ThreadJavaMain.*(\n.* libc\.so\.6`\w+unnamed.*){2}", plain)
    if ruby:
        assert places(ruby[0], language) == wanted and " native " not in ruby[0] and "[C function]" in ruby[0]
        assert [name for name, _ in places(ruby[1], language)] == ["Object#park", "block in Object#main"]


@pytest.mark.parametrize("language, version", EACH_VERSION)
def test_both_debuggers_show_a_cores_mixed_stacks(folder, language, version):
    command = troubled(folder, language, version)
    core, trace = make_core(folder, command)
    threads = backtraces(core)
    check_gdb(folder, language, trace, threads, command[0], core)
    check_lldb(folder, language, threads, command[0], "-c", core)


@pytest.mark.parametrize("language, version", EACH_VERSION)
def test_both_debuggers_show_a_live_process_with_mixed_stacks(folder, language, version):
    with hanging(folder, troubled(folder, language, version)) as (process, trace):
        threads = backtraces("-p", process.pid)
        check_gdb(folder, language, trace, threads, "-p", process.pid)
        check_lldb(folder, language, threads, "-p", process.pid)
        process.stdin.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize("language, version", [each for each in EACH_VERSION if each.values[0] in ORDER])
def test_gdb_breaks_on_a_compiled_method_and_steps_through_its_prologue(folder, language, version):
    """The JVM faults on purpose as it starts, so reaching the first breakpoint also shows that gdb lets that pass."""
    # It is left at its exit, since gdb 13 may lose track of a process whose threads all end at once.
    steps = ["tbreak puts", "run", f"tbreak {ORDER[language]}", "continue", "bt",
             *["stepi", "bt"] * 4, SELECT_MACHINE_FRAME, "finish", "bt", "tbreak _exit", "continue", "print $edi"]
    said = gdb(folder, steps, "--args", *troubled(folder, language, version), HANG)
    first, *stepped, finished = [places(text, language) for step, text in zip(steps, said) if step == "bt"]
    main = ORDER[language].replace("order", "main")
    assert "SIGSEGV" not in said[1] and [name for name, _ in first[:2]] == [ORDER[language], main], said
    assert all(stack[-len(first) + 1:] == first[1:] and stack[-len(first)][0] == ORDER[language] for stack in stepped), said
    assert finished == first[1:] and "_exit" in said[-2] and said[-1] == "$1 = 0\n", said


def test_the_scripts_leave_a_program_with_no_runtime_as_it_is(folder):
    _, _, stack, end = gdb(folder, ["break write", "run", "bt", "continue"], "--args", "/bin/echo", "hello")
    assert re.match(r"#0 .*write", stack) and "__libc_start" in stack and "exited normally" in end
    assert "there is no core, and no process that is stopped" in lldb(folder, ["jitbt"], "/bin/echo")[0]
