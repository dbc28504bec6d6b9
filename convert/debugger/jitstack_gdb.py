"""Ties libjitstack to what gdb is debugging, and keeps the generated symbols current. Importing it turns it on."""
# mypy: allow-subclassing-any

import contextlib
import re
from typing import Any, Dict, Optional, Set, Tuple

import gdb
import gdb.unwinder
from jitstack_gdb_frames import FrameFilter, Unwinder, Walk, Walks, read_register
from jitstack_library import Error, SymbolFiles, Target, check_architecture, ordinary_signals


def quietly(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def quoted(path: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", path) + '"'


def open_target(inferior: Any) -> Target:
    check_architecture(inferior.architecture().name())
    if inferior.connection.type == "native":
        return Target(None, inferior.pid, None)
    core = re.search(r"^Local core dump file:\s+`(.*)',\s+file type", quietly("info target"), re.MULTILINE)
    if not core:
        raise Error("only cores and processes on this machine have mixed stacks")
    return Target(core[1], 0, gdb.parameter("sysroot").replace("target:", "", 1))


class Session:
    def __init__(self) -> None:
        self._opened_for: Optional[Tuple[int, int]] = None
        self._walks: Optional[Walks] = None
        self._symbols: Dict[int, SymbolFiles] = {}
        self._symbols_are_current = False
        self._said: Set[str] = set()
        self._return_addresses: Set[int] = set()
        self._pc_name = ""

    def say_once(self, message: str) -> None:
        if message not in self._said:
            gdb.write(f"jitstack: {message}\n", gdb.STDERR)
        self._said.add(message)

    def forget(self, _event: Any = None) -> None:
        if self._walks:
            self._return_addresses = self._walks.generated_return_addresses()
            self._pc_name = self._walks.target.pc_name
            self._walks.target.close()
        self._walks, self._opened_for, self._symbols_are_current = None, None, False

    def walks(self) -> Optional[Walks]:
        """None in the stops that gdb makes for itself, as in the middle of a step."""
        inferior, thread = gdb.selected_inferior(), gdb.selected_thread()
        if not thread or not thread.is_stopped():
            return None
        if self._opened_for != (inferior.connection_num, inferior.pid):
            self.forget()
            self._opened_for = inferior.connection_num, inferior.pid
            try:
                self._walks = Walks(open_target(inferior))
            except Error as error:
                self.say_once(str(error))
        return self._walks

    def walk_through(self, frame: Any) -> Optional[Walk]:
        """gdb's own stops are many, and go by the symbols. But `finish` must know again the frame that it waits for."""
        walks = self.walks()
        if walks:
            return walks.through(frame)
        is_awaited = self._return_addresses and read_register(frame, self._pc_name) in self._return_addresses
        if is_awaited and gdb.selected_inferior().connection.type == "native":
            with contextlib.suppress(Error), contextlib.closing(open_target(gdb.selected_inferior())) as target:
                return Walks(target).through(frame)
        return None

    def refresh_symbols(self) -> SymbolFiles:
        number, walks = gdb.selected_inferior().num, self.walks()
        if number not in self._symbols:
            self._symbols[number] = SymbolFiles(load_symbols, unload_symbols)
        if walks and not self._symbols_are_current:
            walks.through(gdb.newest_frame())
            self._symbols[number].refresh(walks.target)
            self._symbols_are_current = True
            for warning in walks.target.warnings():
                self.say_once(warning)
        elif not gdb.selected_inferior().pid:
            self._symbols[number].refresh(None)
        return self._symbols[number]

    def on_stop(self, _event: Any) -> None:
        self.forget()
        gdb.invalidate_cached_frames()
        self.refresh_symbols()

    def on_new_file(self, event: Any) -> None:
        pass_ordinary_signals(event.new_objfile)

    def on_prompt(self) -> None:
        self.refresh_symbols()


def load_symbols(path: str) -> None:
    quietly(f"add-symbol-file {quoted(path)}")


def unload_symbols(path: str) -> None:
    if any(objfile.username == path for objfile in gdb.objfiles()):
        quietly(f"remove-symbol-file {quoted(path)}")


def pass_ordinary_signals(objfile: Any) -> None:
    names = ordinary_signals(objfile.filename)
    if names:
        quietly(f"handle {' '.join(names)} nostop noprint pass")


class SymbolsCommand(gdb.Command):
    """Load symbols for the code that the runtime has generated so far.
Usage: jitsymbols

This happens by itself at each stop and before each prompt. A script needs it after `core-file`."""

    def __init__(self, session: Session) -> None:
        super().__init__("jitsymbols", gdb.COMMAND_FILES)
        self._session = session

    def invoke(self, _argument: str, _from_tty: bool) -> None:
        self._session.forget()
        gdb.write(f"Files of generated symbols: {len(self._session.refresh_symbols().loaded)}\n")


def install() -> None:
    session = Session()
    gdb.unwinder.register_unwinder(None, Unwinder(session.walk_through), replace=True)
    gdb.frame_filters["jitstack"] = FrameFilter(session.walks)
    SymbolsCommand(session)
    for changed in (gdb.events.cont, gdb.events.exited, gdb.events.memory_changed, gdb.events.register_changed,
                    gdb.events.inferior_call):
        changed.connect(session.forget)
    gdb.events.stop.connect(session.on_stop)
    gdb.events.new_objfile.connect(session.on_new_file)
    gdb.events.before_prompt.connect(session.on_prompt)
    for objfile in gdb.objfiles():
        pass_ordinary_signals(objfile)
    session.refresh_symbols()


install()
