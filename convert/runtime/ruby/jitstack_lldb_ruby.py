"""The rbbt command. jitstack_lldb.py imports this script."""

from typing import Any, List

from jitstack_library import Error
from jitstack_lldb import command, opened, take_symfs


@command
def rbbt(words: List[str], context: Any, result: Any) -> None:
    """Print Ruby's frames, of the selected thread or of an execution context. Usage: rbbt [EC] [--symfs DIR]"""
    symfs = take_symfs(words)
    with opened(context.process, result, symfs) as target:
        address = context.frame.EvaluateExpression(" ".join(words)).GetValueAsUnsigned() if words else 0
        text = target.side_backtrace(context.thread.GetThreadID(), address) if address or not words else ""
        if not text:
            raise Error(f"{' '.join(words)} is no execution context of Ruby's" if words else "this thread runs no Ruby")
        result.AppendMessage(text)


def __lldb_init_module(debugger: Any, _state: Any) -> None:
    debugger.HandleCommand(f"command script add --overwrite -f {__name__}.rbbt rbbt")
