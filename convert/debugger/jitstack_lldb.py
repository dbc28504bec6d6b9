"""Mixed stacks in lldb: command script import "$(jitstack path lldb)". It adds jitbt, jbt and jitsymbols.

A runtime adds its own commands in a script beside this one, named jitstack_lldb_NAME.py.
"""

import contextlib
import functools
import os
import shlex
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, Optional, Set

import lldb
from jitstack_library import Error, SymbolFiles, Target, check_architecture, ordinary_signals

_symbols: Dict[int, SymbolFiles] = {}
_said: Set[str] = set()


def read_register(frame: Any, name: str) -> int:
    return int(frame.FindRegister(name).GetValueAsUnsigned())


def mapped_files() -> List[str]:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return sorted({line[line.index("/"):-1] for line in maps if "/" in line})


def open_core(process: Any, symfs: Optional[str]) -> Target:
    """lldb 14 does not tell which core it has loaded, but it has that mapped."""
    for path in mapped_files():
        with contextlib.suppress(Error):
            target = Target(path, 0, symfs)
            if target.pid == process.GetProcessID():
                return target
            target.close()
    raise Error("cannot find the core that lldb has loaded")


def open_live(process: Any) -> Target:
    if process.GetTarget().GetPlatform().GetName() != "host":
        raise Error("only cores and processes on this machine have mixed stacks")
    target = Target(None, process.GetProcessID(), None)
    for thread in process:
        target.set_registers(thread.GetThreadID(), functools.partial(read_register, thread.GetFrameAtIndex(0)))
    for point in process.GetTarget().breakpoint_iter():
        for location in point:
            for byte in process.ReadMemory(location.GetLoadAddress(), 1, lldb.SBError()) or b"":
                target.restore_byte(location.GetLoadAddress(), byte)
    return target


@contextlib.contextmanager
def opened(process: Any, result: Any, symfs: Optional[str] = None) -> Iterator[Target]:
    if not process or not process.is_stopped:
        raise Error("there is no core, and no process that is stopped")
    check_architecture(process.GetTarget().GetTriple().split("-")[0])
    target = open_core(process, symfs) if process.GetPluginName() == "elf-core" else open_live(process)
    try:
        yield target
        for warning in target.warnings():
            if warning not in _said:
                result.AppendWarning(warning)
            _said.add(warning)
    finally:
        target.close()


def load_symbols(debugged: Any, path: str) -> None:
    debugged.SetModuleLoadAddress(debugged.AddModule(path, None, None), 0)


def unload_symbols(debugged: Any, path: str) -> None:
    module = debugged.FindModule(lldb.SBFileSpec(path))
    debugged.ClearModuleLoadAddress(module)
    debugged.RemoveModule(module)


def pass_ordinary_signals(process: Any, module: Any) -> None:
    signals = process.GetUnixSignals()
    for number in map(signals.GetSignalNumberFromName, ordinary_signals(module.GetFileSpec().GetFilename())):
        signals.SetShouldStop(number, False)
        signals.SetShouldNotify(number, False)
        signals.SetShouldSuppress(number, False)


def refresh_symbols(process: Any, target: Target) -> None:
    debugged = process.GetTarget()
    number = debugged.GetDebugger().GetIndexOfTarget(debugged)
    if number not in _symbols:
        _symbols[number] = SymbolFiles(functools.partial(load_symbols, debugged),
                                       functools.partial(unload_symbols, debugged))
    _symbols[number].refresh(target)
    for module in debugged.module_iter():
        pass_ordinary_signals(process, module)


def command(run: Callable[[List[str], Any, Any], None]) -> Callable[[Any, str, Any, Any, Any], None]:
    def invoke(_debugger: Any, line: str, context: Any, result: Any, _state: Any) -> None:
        try:
            run(shlex.split(line), context, result)
        except (Error, ValueError) as error:
            result.SetError(str(error))

    invoke.__doc__ = run.__doc__
    return invoke


def take_symfs(words: List[str]) -> Optional[str]:
    if "--symfs" not in words[:-1]:
        return None
    at = words.index("--symfs")
    folder = words[at + 1]
    del words[at:at + 2]
    return os.path.expanduser(folder)


@command
def jitbt(words: List[str], context: Any, result: Any) -> None:
    """Print the mixed stack of the selected thread, or of all. Usage: jitbt [all] [--symfs DIR]"""
    symfs = take_symfs(words)
    if words not in ([], ["all"]):
        raise Error("usage: jitbt [all] [--symfs DIR]")
    with opened(context.process, result, symfs) as target:
        pc, sp = read_register(context.frame, target.pc_name), read_register(context.frame, target.sp_name)
        result.AppendMessage(target.backtrace(bool(words), context.thread.GetThreadID(), pc, sp))


@command
def jitsymbols(words: List[str], context: Any, result: Any) -> None:
    """Load symbols for the generated code, as happens at each stop. Usage: jitsymbols [--symfs DIR]"""
    symfs = take_symfs(words)
    if words:
        raise Error("usage: jitsymbols [--symfs DIR]")
    with opened(context.process, result, symfs) as target:
        refresh_symbols(context.process, target)


def __lldb_init_module(debugger: Any, _state: Any) -> None:
    for name, function in (("jitbt", "jitbt"), ("jbt", "jitbt"), ("jitsymbols", "jitsymbols")):
        debugger.HandleCommand(f"command script add --overwrite -f {__name__}.{function} {name}")
    for script in sorted(Path(__file__).parent.glob("jitstack_lldb_*.py")):
        debugger.HandleCommand(f"command script import {script.stem}")
    debugger.GetCommandInterpreter().HandleCommand("target stop-hook add -o jitsymbols", lldb.SBCommandReturnObject())
    if debugger.GetSelectedTarget().GetProcess().is_stopped:
        debugger.HandleCommand("jitsymbols")
