"""Runs gdb and lldb with our scripts."""

import os
import re
import shutil
from pathlib import Path

import support
from support import PROGRAMS, run
from support.recorder import wait_for

CUT = "-- next command --"


def program(name):
    if not shutil.which(name):
        raise support.Missing(f"{name} is not installed")
    return name


def outputs(folder, command):
    """What each command printed. The debugger leaves no file behind."""
    scratch = folder / "a folder's \"name\""
    scratch.mkdir(exist_ok=True)
    # Debian's lldb looks for its Python module in the wrong place.
    modules = Path(shutil.which(command[0])).resolve().parents[1].glob("lib/python3*/dist-packages")
    variables = {"TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ":".join(map(str, modules))}
    # It also takes its standard library from the first python3 on the path.
    variables["PATH"] = f"{Path(shutil.which(command[0])).parent}:{os.environ['PATH']}"
    done = run("sh", "-c", 'exec "$@" 2>&1 </dev/null', "-", *command, cwd=folder, env=os.environ | variables, check=False)
    assert "Python Exception" not in done.stdout and "Traceback" not in done.stdout, done.stdout
    wait_for(lambda: not list(scratch.glob("jitstack-*")))
    return re.split(f"(?m)^{CUT}\n", done.stdout)[1:]


def gdb(folder, commands, *arguments):
    settings = ["set breakpoint pending on", "set width 0", f"directory {PROGRAMS}/trouble",
                f"source {support.agent('gdb')}"]
    steps = [*settings, *(step for command in commands for step in (f"echo {CUT}\\n", command))]
    # Debian's JDK brings a script that fails without debug symbols.
    return outputs(folder, [program("gdb"), "-q", "-nx", "-batch", "-iex=set auto-load python-scripts off",
                            *(f"-ex={step}" for step in steps), *arguments])


def lldb(folder, commands, *arguments):
    steps = [f"command script import {support.agent('lldb')}",
             *(step for command in commands for step in (f"script print('{CUT}', flush=True)", command))]
    options = [word for step in steps for word in ("-o", step)]
    return outputs(folder, [program("lldb"), "-b", "-x", "-O", "settings set target.preload-symbols false", *options,
                            *arguments])
