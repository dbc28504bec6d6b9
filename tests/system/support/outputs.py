"""Every output of every command for one input, without what depends on the machine or on the viewer's own code."""

import gzip
import hashlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from support import PROGRAMS, jitstack, kept, node, run
from support.profiles import java_frame, native_frame, samples, shop_samples, uneven_samples, write_jsonl, write_shop

NAMES = [*kept.NAMES, "stored"]
DIGESTS = kept.KEPT / "digests.txt"
# inject stores absolute paths, and their length with them.
FOLDER_LENGTH = 200
FORMATS = ["folded", "jsonl", "script", "svg", "html", "pprof", "firefox", "speedscope", "trace"]
FILTERS = {
    "managed": ["--managed"],
    "split": ["--split", "line,tier"],
    "plumbing": ["--plumbing"],
    "no-plumbing": ["--no-plumbing"],
    "time": ["--time", "0.000001-"],
    "exclude": ["--exclude", "[tT]ax|parse"],
}


def read_page(path, fragment=""):
    """What the viewer makes of a page's payload."""
    return json.loads(run(node(), PROGRAMS / "node/read_page.mjs", path, fragment).stdout)


def plain_json(text):
    """One value on a line, for diff's sake. The last digits of a fraction depend on the maths library."""
    return json.dumps(json.loads(text, parse_float=lambda number: round(float(number), 6)), indent=1).encode()


def normalised(path):
    data = path.read_bytes()
    if path.suffix == ".html":
        return plain_json(json.dumps(read_page(path)))
    if path.suffix == ".svg":
        return re.sub(rb"(?s)<(script|style)\b.*?</\1>", b"", data)
    if path.suffix in (".json", ".firefox", ".speedscope", ".trace"):
        return plain_json(re.sub(rb'"jitstack@[^"]*"', b'"jitstack"', data))
    if path.suffix == ".pprof":
        return gzip.decompress(data)
    if path.name.startswith("annotate"):
        # Each release of libopcodes spells some instructions differently.
        return re.sub(rb"(?m)^([ \d<]*\+0x[0-9a-f]+)  .*", rb"\1", data)
    return data


def commands_on_samples(source, function):
    """Each output's name, and the command that prints it, or that writes it if the name is among its arguments."""
    sources = ["--source-dir", "src", "--symfs", "."]
    for name in FORMATS:
        yield f"convert.{name}", ["convert", "-f", name, "-o", f"convert.{name}", *sources, source]
    for name, options in FILTERS.items():
        yield f"convert-{name}.folded", ["convert", *options, *sources, source]
    for command in (["report", "-n", 0, *sources, source], ["diff", "-n", 0, *sources, "convert-exclude.folded", source]):
        yield f"{command[0]}.txt", command
        yield f"{command[0]}.json", [*command, "--json"]
    yield "report-of-jsonl.json", ["report", "--json", *sources, "convert.jsonl"]
    yield "earlier.jsonl", ["convert", "-f", "jsonl", *FILTERS["exclude"], *sources, source]
    for name in ("diff-absolute.json", "diff-absolute.svg", "diff-absolute.html"):
        yield name, ["diff", "--absolute", "-o", name, *sources, "earlier.jsonl", source]
    yield "annotate.txt", ["annotate", *sources, function, source]
    yield "annotate-all.txt", ["annotate", "--all", *sources, function, source]


def commands_on_files(recording, dump, journal):
    yield "injected.data", ["inject", "--symfs", ".", "-i", recording, "-o", "injected.data"]
    yield "perfmap.txt", ["perfmap", dump]
    for name, path in ("dump", dump), ("journal", journal):
        yield f"{name}.txt", ["dump", path]
        yield f"{name}.json", ["dump", "--json", path]
        yield f"{name}-check.txt", ["dump", "--check", path]


def stored_samples():
    """What the kept recordings lack: native and kernel frames, threads, unequal weights and a second event."""
    faults = samples(40, java_frame("shop.Cart.total", 33), native_frame("memset"), event="page-faults", weight=3)
    return shop_samples() + uneven_samples() + faults


def prepare(name, folder):
    """Puts an input and its sources into the folder, and returns the commands."""
    if name == "stored":
        write_jsonl(write_shop(folder), stored_samples())
        commands = [*commands_on_samples("shop.jsonl", "Cart.total"),
                    ("report-of-faults.txt", ["report", "--event", "page-faults", "shop.jsonl"])]
    else:
        files = [path.name for path in kept.unpack(name, folder)]
        # The first is where Java's bare file name is found, and the second where the scripts ran.
        for source in kept.KEPT.glob("[Cc]art.*"):
            place = folder / ("src" if source.suffix == ".java" else "tmp/app")
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, place)
        commands = [*commands_on_samples(files[0], "price"), *commands_on_files(*files)]
    for path in folder.rglob("*"):
        os.utime(path, (1, 1))
    return commands


def make_outputs(name):
    """The bytes of each output by its name. The one named "messages" has what the commands said beside them."""
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(f"{Path(parent).resolve()}/".ljust(FOLDER_LENGTH, "x"))
        folder.mkdir()
        outputs = {"messages": b""}
        for output, command in prepare(name, folder):
            done = jitstack(*command, cwd=folder, text=False, env={"HOME": folder, "PERF_BUILDID_DIR": folder})
            if output not in command:
                (folder / output).write_bytes(done.stdout)
            outputs[output] = normalised(folder / output)
            outputs["messages"] += f"== {output}\n".encode() + done.stderr
        outputs |= {f"injected-{path.name}": path.read_bytes() for path in sorted(folder.glob("injected.data.jit/*"))}
    return {f"{name}/{output}": data.replace(bytes(folder), b"/".ljust(FOLDER_LENGTH, b"x"))
            for output, data in outputs.items()}


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def stored_digests():
    return dict(line.split()[::-1] for line in DIGESTS.read_text().splitlines())
