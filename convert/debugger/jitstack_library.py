"""libjitstack, as the gdb and lldb scripts use it. convert/debugger/api.h describes each call."""

import ctypes
import json
import os
import subprocess
import tempfile
from ctypes import c_bool, c_char_p, c_int32, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Set, Tuple, TypedDict

Registers = ctypes.POINTER(c_uint64)
RegisterReader = Callable[[str], int]

_SIGNATURES: Dict[str, Tuple[Any, ...]] = {
    "ordinary_signals": (c_char_p, c_char_p),
    "check_architecture": (c_char_p, c_char_p),
    "open": (c_void_p, c_char_p, c_int32, c_char_p),
    "error": (c_char_p, c_void_p),
    "pid": (c_int32, c_void_p),
    "warnings": (c_char_p, c_void_p),
    "close": (None, c_void_p),
    "register_names": (c_char_p, c_void_p),
    "set_registers": (None, c_void_p, c_int32, Registers),
    "restore_byte": (None, c_void_p, c_uint64, c_uint8),
    "backtrace": (c_char_p, c_void_p, c_bool, c_int32, c_uint64, c_uint64),
    "side_backtrace": (c_char_p, c_void_p, c_int32, c_uint64),
    "machine_frames": (c_char_p, c_void_p, c_int32, Registers),
    "write_symbols": (c_char_p, c_void_p, c_char_p),
}
_library = ctypes.CDLL(str(Path(__file__).resolve().parent.parent / "libjitstack.so.0"))
_functions = {name: ctypes.CFUNCTYPE(*types)((f"jitstack_target_{name}", _library)) for name, types in _SIGNATURES.items()}


def ordinary_signals(path: Optional[str]) -> List[str]:
    """The signals that the runtime in this file handles in normal operation."""
    return list(_functions["ordinary_signals"](os.fsencode(os.path.basename(path or ""))).decode().split())


class Error(Exception):
    """Something to tell the user in one line."""


class ManagedFrame(TypedDict):
    name: str
    file: str
    line: int
    remark: str
    is_c_function: bool
    is_inlined: bool


class MachineFrame(TypedDict):
    registers: Dict[str, int]
    start: int
    end: int
    frames: List[ManagedFrame]


def check_architecture(name: str) -> None:
    """Takes gdb's name for it, or lldb's."""
    refusal: Optional[bytes] = _functions["check_architecture"](name.encode())
    if refusal:
        raise Error(f"{refusal.decode()}, and this one is for {name}")


def _path(path: Optional[str]) -> Optional[bytes]:
    return os.fsencode(path) if path else None


class Target:
    """A core, or a process for as long as it stays stopped."""

    def __init__(self, core: Optional[str], pid: int, symfs: Optional[str]) -> None:
        self._handle = _functions["open"](_path(core), pid, _path(symfs))
        error = self._text("error")
        if error:
            self.close()
            raise Error(error)
        self.pid: int = _functions["pid"](self._handle)
        self._register_names = self._text("register_names").splitlines()
        self.pc_name, self.sp_name = self._register_names[:2]

    def _registers(self, read: RegisterReader) -> "ctypes.Array[c_uint64]":
        return (c_uint64 * len(self._register_names))(*map(read, self._register_names))

    def _text(self, function: str, *arguments: object) -> str:
        text: Optional[bytes] = _functions[function](self._handle, *arguments)
        return text.decode() if text else ""

    def close(self) -> None:
        _functions["close"](self._handle)

    def warnings(self) -> List[str]:
        return self._text("warnings").splitlines()

    def set_registers(self, tid: int, read: RegisterReader) -> None:
        _functions["set_registers"](self._handle, tid, self._registers(read))

    def restore_byte(self, address: int, byte: int) -> None:
        _functions["restore_byte"](self._handle, address, byte)

    def backtrace(self, of_all: bool, tid: int, pc: int, sp: int) -> str:
        return self._text("backtrace", of_all, tid, pc, sp)

    def side_backtrace(self, tid: int, context: int) -> str:
        return self._text("side_backtrace", tid, context)

    def machine_frames(self, tid: int, read: RegisterReader) -> List[MachineFrame]:
        frames: List[MachineFrame] = json.loads(self._text("machine_frames", tid, self._registers(read)))
        return frames

    def write_symbols(self, folder: str) -> List[str]:
        return self._text("write_symbols", _path(folder)).splitlines()


class SymbolFiles:
    """The generated files that one debugged process has loaded. They lie in a private folder."""

    def __init__(self, load: Callable[[str], None], unload: Callable[[str], None]) -> None:
        self._folder = tempfile.mkdtemp(prefix="jitstack-")
        # lldb ends without telling its scripts, so this waits for the debugger's end of a pipe to close.
        self._remover = subprocess.Popen(["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', self._folder], stdin=subprocess.PIPE,
                                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        self._load, self._unload = load, unload
        self.loaded: Set[str] = set()

    def refresh(self, target: Optional[Target]) -> None:
        """Without a target, none is current."""
        folder = self._folder
        current = {os.path.join(folder, name) for name in target.write_symbols(folder)} if target else set()
        for path in self.loaded - current:
            self._unload(path)
            self.loaded.remove(path)
            os.remove(path)
        for path in sorted(current - self.loaded):
            self._load(path)
            self.loaded.add(path)
