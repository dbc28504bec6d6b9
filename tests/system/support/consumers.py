"""Loads each format into the program that it is for. Each function returns the self weights that it shows, in samples."""

import base64
import html
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from support import PROGRAMS, RUNTIMES, Missing, node, run
from support.browser import Browser, Page
from support.recorder import wait_for

# speedscope makes only the rows that are in view.
READ_SANDWICH_TABLE = """(async () => {
    const table = () => [...document.querySelectorAll("table")].at(-1);
    const scroller = table().parentNode.parentNode.parentNode;
    const rows = new Map();
    const settle = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    for (let top = 0; top < scroller.scrollHeight && ![...rows.values()].some(([, self]) => !self); ) {
        scroller.scrollTop = top;
        await settle();
        for (const row of table().rows) {
            const y = Math.round(row.getBoundingClientRect().top + scroller.scrollTop);
            rows.set(y, [row.cells[2].textContent, parseFloat(row.cells[1].textContent.replaceAll(",", ""))]);
        }
        top += scroller.clientHeight / 2;
    }
    return [...rows.values()];
})()"""


def package(path):
    if not (found := RUNTIMES / "consumers/node_modules" / path).exists():
        raise Missing(f"{path} is not installed: scripts/install-consumers")
    return found


def add_up(pairs):
    counts = Counter()
    for name, count in pairs:
        counts[name] += count
    return +counts


def go_pprof(path, *options):
    if not shutil.which("go"):
        raise Missing("Go is not installed: scripts/install-consumers")
    return run("go", "tool", "pprof", "-symbolize=none", *options, path, env=os.environ | {"HOME": str(path.parent)}).stdout


def pprof(path):
    """From the column that pprof shows by default, which is of weights."""
    options = ["-top", "-nodefraction=0", "-nodecount=0"]
    samples = int(re.search(r"of (\d+) total", go_pprof(path, *options, "-sample_index=samples"))[1])
    rows = re.split(r"^ *(\d+)\w* +\S+% +\S+% +\d+\w* +\S+%  ", go_pprof(path, *options, "-unit=ns"), flags=re.M)
    functions = [re.sub(r"( \((partial-)?inline\))?\n$", "", name) for name in rows[2::2]]
    weights = add_up(zip(functions, map(int, rows[1::2])))
    return Counter({function: weight * samples / weights.total() for function, weight in weights.items()})


def ask_firefox_profiler(path, *question):
    """One answer for each thread. The profile says that it has its symbols, so the loader asks no server for them."""
    assert json.loads(path.read_text())["meta"]["symbolicated"] is True
    program = [node(24), package("@firefox-devtools/profiler-cli/dist/profiler-cli.js")]
    with tempfile.TemporaryDirectory(prefix="jitstack-firefox-") as sessions:
        def ask(*arguments, check=True):
            return run(*program, *arguments, check=check, env=os.environ | {"PROFILER_CLI_SESSION_DIR": sessions})

        try:
            # It gives its daemon only half a second to start.
            loading = ask("load", path, "--session", "test", check=False)
            assert not loading.returncode or "did not become ready" in loading.stderr, loading.stderr
            wait_for(lambda: not ask("thread", "list", "--session", "test", check=False).returncode, 120)
            threads = json.loads(ask("thread", "list", "--session", "test", "--json").stdout)["threads"]
            return [json.loads(ask(*question, "--session", "test", "--json", "--thread", thread["threadHandle"]).stdout)
                    for thread in threads]
        finally:
            ask("stop", "test", check=False)


def firefox(path):
    threads = ask_firefox_profiler(path, "thread", "functions", "--limit", 0, "--include-idle")
    return add_up((function["name"], function["selfSamples"]) for thread in threads for function in thread["functions"])


def speedscope(path):
    script, data = path.with_suffix(".js"), base64.b64encode(path.read_bytes()).decode()
    script.write_text(f'speedscope.loadFileFromBase64("p.speedscope.json", "{data}")')
    rows = []
    with Browser() as browser, Page(browser, 800, 1000) as page:
        page.open(package("speedscope/dist/release/index.html"), f"#localProfilePath={script}&view=sandwich",
                  "document.body?.innerText.includes('Symbol Name')")
        count = len(json.loads(path.read_text())["profiles"])
        for number in range(1, count + 1):
            page.wait_for(f"{count} === 1 || document.body.innerText.includes('({number}/{count})')")
            rows += page.evaluate(READ_SANDWICH_TABLE)
            page.press("n")
    return add_up(rows)


def trace(path):
    engine = package("@paulirish/trace_engine/analyze-trace.mjs")
    return add_up(json.loads(run(node(24), PROGRAMS / "node/read_trace.mjs", engine, path).stdout))


def flamegraph_pl(path):
    script = shutil.which("flamegraph.pl") or next(Path("/usr/share/perl5").glob("**/flamegraph.pl"), None)
    script = script or next(Path("/usr/lib").glob("*/perl5/*/**/flamegraph.pl"), None)
    if not script:
        raise Missing("flamegraph.pl is not installed: Debian has it in libdevel-nytprof-perl")
    # Reversed, the row next to the root is of the leaves.
    graph = run("perl", script, "--reverse", "--minwidth", 0, path).stdout
    boxes = re.findall(r'<title>(.*) \(([\d,]+) samples, [\d.]+%\)</title><rect x="[\d.]+" y="([\d.]+)"', graph)
    leaf_row = sorted({float(y) for *_, y in boxes})[-2]
    return add_up((html.unescape(name), int(count.replace(",", ""))) for name, count, y in boxes if float(y) == leaf_row)


BY_FILE = {"p.pprof": pprof, "p.json": firefox, "p.speedscope.json": speedscope, "p.trace.json": trace,
           "p.folded": flamegraph_pl}
