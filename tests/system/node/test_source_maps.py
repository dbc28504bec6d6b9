"""TypeScript, compiled and minified, shows its own files, lines and names."""

import base64
import json
import shutil

import pytest
from support import PROGRAMS, STACK_COPIES, convert, installed, node, node_agent, record, run, share

SOURCE = (PROGRAMS / "node/cart.ts").read_text().splitlines()
LINES = [next(n for n, line in enumerate(SOURCE, 1) if line.endswith(mark))
         for mark in ("hot line", "of addTax", "of priceAll")]
COMMENT = "\n//# sourceMappingURL="


@pytest.fixture(scope="module")
def original(sampling, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    modules = installed("packages", "node_modules")
    shutil.copy(PROGRAMS / "node/cart.ts", folder)
    run(node(), modules / "typescript/lib/tsc.js", "--target", "es2020", "--sourceMap", "--outDir", "out", "cart.ts",
        cwd=folder)
    run(node(), modules / "terser/bin/terser", "cart.js", "--mangle", "--toplevel", "--output", "min.js",
        "--source-map", "content=cart.js.map,url=min.js.map", cwd=folder / "out")
    record(folder, [node(), *node_agent(), "out/min.js"], *STACK_COPIES)
    return folder, (folder / "out/min.js").read_text().split(COMMENT)[0], (folder / "out/min.js.map").read_text()


def with_map(original, url, content, *options):
    """Convert after pointing the script at `url` and putting `content` in the map's file."""
    folder, script, _ = original
    (folder / "out/min.js").write_text(script + (COMMENT + url if url else ""))
    (folder / "out/min.js.map").unlink(missing_ok=True)
    if content:
        (folder / "out/min.js.map").write_text(content)
    samples, said = convert(folder, *options)
    stacks = [[frame for frame in sample["frames"] if frame.get("file", "").startswith(str(folder))] for sample in samples]
    return [[(frame["name"], frame["file"], frame["line"]) for frame in stack[:3]] for stack in stacks
            if len(stack) == 4], said


@pytest.mark.parametrize("kind", ["named", "beside", "inline", "index", "as served"])
def test_each_kind_of_map(original, kind):
    folder, _, text = original
    url, content = {
        "named": ("min.js.map\r\n", text),
        "beside": (None, text),
        "inline": ("data:application/json;charset=utf-8;base64," + base64.b64encode(text.encode()).decode(), None),
        "index": ("min.js.map", json.dumps({"version": 3,
                                            "sections": [{"offset": {"line": 0, "column": 0}, "map": json.loads(text)}]})),
        "as served": (f"file://{folder}/out/min%2Ejs.map", "\ufeff)]}'\n" + text),
    }[kind]
    stacks, said = with_map(original, url, content)
    expected = [(name, str(folder / "cart.ts"), line) for name, line in zip(["addTax", "priceAll", "checkOut"], LINES)]
    assert share(stacks, lambda stack: stack == expected) > 95 and "warning" not in said


@pytest.mark.parametrize("url, content, options, cause", [
    ("min.js.map", None, [], "No such file"),
    ("min.js.map", '{"version": 3, "mappings": "A!', [], "broken"),
    ("min.js.map", '{"version": 3, "mappings": "AAAA,!!"}', [], "malformed"),
    ("http://127.0.0.1:9/min.js.map", None, [], "not a local file"),
    ("min.js.map", None, ["--no-source-maps"], None),
])
def test_without_a_usable_map_positions_stay_generated(original, url, content, options, cause):
    stacks, said = with_map(original, url, content, *options)
    assert share(stacks, lambda stack: stack[0][1:] == (str(original[0] / "out/min.js"), 1) and len(stack[0][0]) == 1) == 100
    assert said.count("warning") == bool(cause) and (cause or "") in said
