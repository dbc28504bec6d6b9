"""What the tests of `jitstack bt` and of the debugger scripts share: programs that crash or hang, and their cores."""

import contextlib
import json
import resource
import signal
import subprocess
from pathlib import Path

import support
from support import PROGRAMS, jitstack, run
from support.recorder import running

CRASH, HANG = 1, 2
VERSIONS = {"java": (8, 11, 17, 21, 25), "js": (18, 20, 22, 24, 26), "ruby": ("3.1", "3.2", "3.3", "3.4", "4.0")}
USUAL = {"java": 17, "js": 20, "ruby": "3.1"}
SOURCES = {"java": "Trouble.java", "js": "trouble.js", "ruby": "trouble.rb"}


def runtime_of(language, version=None):
    return {"java": support.java, "js": support.node, "ruby": support.ruby}[language](version or USUAL[language])


def header_folders(language, runtime):
    if language == "ruby":
        return run(runtime, "-e", "puts RbConfig::CONFIG.values_at('rubyhdrdir', 'rubyarchhdrdir')").stdout.split("\n")[:2]
    include = runtime.resolve().parents[1] / "include"
    return [include, include / "linux"] if language == "java" else [include / "node"]


def trouble(folder, language, version=None, flags=(), runtime=None):
    """The command for that language's program, but for the last argument: CRASH or HANG."""
    library = folder / ("trouble.node" if language == "js" else "trouble.so")
    headers = [f"-I{path}" for path in header_folders(language, runtime_of(language, version))]
    run("cc", "-O2", "-g", "-shared", "-fPIC", f"-DFOR_{language.upper()}", *headers,
        PROGRAMS / "trouble/trouble.c", "-o", library)
    runtime = runtime or runtime_of(language, version)
    if language == "java":
        small = ["-Xmx32m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=16m", "-XX:CompressedClassSpaceSize=16m"]
        return [*support.compile_java(folder, runtime, "Trouble"), *small, "-Xbatch", *flags, "Trouble", library]
    return [runtime, *flags, PROGRAMS / "trouble" / SOURCES[language], library]


def read_trace(line):
    """The frames that the program printed, as (name, line), without that of the function that took them."""
    frames = [frame.rsplit(" ", 1) for frame in line.strip().split(",") if frame]
    assert len(frames) > 5, line
    return [(name, int(number)) for name, number in frames[1:]]


@contextlib.contextmanager
def hanging(folder, command, **options):
    """The process, once it hangs, and its own trace. Closing its input lets it go on."""
    with running(*command, HANG, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as process:
        yield process, read_trace(process.stdout.readline())


def allow_cores():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


def require_cores():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    if not pattern.startswith("core") or "/" in pattern or not resource.getrlimit(resource.RLIMIT_CORE)[1]:
        raise support.Missing(f"this machine does not write cores to the current folder: {pattern.strip()}")


def make_core(folder, command, cause="segfault"):
    """A kernel core, and the program's own trace. The cause is a fault in C, or else SIGABRT from outside."""
    require_cores()
    if cause == "segfault":
        done = run(*command, CRASH, cwd=folder, check=False, preexec_fn=allow_cores)
        trace = read_trace(done.stdout.split("\n")[0])
    else:
        with hanging(folder, command, preexec_fn=allow_cores) as (process, trace):
            process.send_signal(signal.SIGABRT)
            process.wait(120)
    return next(folder.glob("core*")), trace


def backtraces(*arguments, **options):
    return [json.loads(line) for line in jitstack("bt", "-f", "jsonl", *arguments, **options).stdout.splitlines()]


def base_name(name):
    """As the programs' own traces have it: `save` for `Trouble.save` and `block in Object#save`."""
    return name.replace("#", " ").replace(".", " ").split()[-1] if " <" not in " " + name else name[name.index("<"):]


def managed(thread):
    return [frame for frame in thread["frames"] if frame["runtime"] != "native" and frame["kind"] != "stub"]


def thread_in(threads, function):
    """The one thread or fiber with a frame of that function."""
    found = [thread for thread in threads if any(base_name(frame["name"]) == function for frame in thread["frames"])]
    assert len(found) == 1, [support.names(thread) for thread in threads]
    return found[0]


def as_a_trace(frames, hides_internals=False):
    """Ruby's trace gives a C function the line of its caller. From 3.4 on it does so for the methods that Ruby has in
    Ruby too, and it shows a rescue clause as a line of its method."""
    def has_own_line(frame):
        return "line" in frame and not (hides_internals and frame["file"].startswith("<internal:"))

    return [(base_name(frame["name"]), next((later["line"] for later in frames[i:] if has_own_line(later)), None))
            for i, frame in enumerate(frames) if not (hides_internals and i and frames[i - 1].get("type") == "rescue")]


def assert_same_frames(frames, trace, version=None):
    """From `save` on. Node's trace stops early."""
    ours = as_a_trace(frames, version in ("3.4", "4.0"))
    assert ours[[name for name, _ in ours].index("save"):][:len(trace)] == trace
