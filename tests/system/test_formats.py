"""Each output format, read by a real consumer."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from support import Missing, jitstack, names, record, run, samples_of
from synthetic import Dump, Recording

HOSTILE = b"</script>]]><b a=\"'&;\n\x1b[2J\xff\xf0\x9f\x98\x80"
SVG = "{http://www.w3.org/2000/svg}"


def folded(folder, *arguments):
    lines = jitstack("convert", "-f", "folded", *arguments, cwd=folder).stdout.splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    assert len(stacks) == len(lines), "a stack has two lines"
    return stacks


def jit_leaves(stacks):
    leaves = Counter()
    for stack, count in stacks:
        leaves[stack[-1]] += count
    return {name: count for name, count in leaves.items() if name.startswith(("gen1_", "gen2_"))}


def test_folded_script_and_svg_agree_with_jsonl(recording):
    samples = samples_of(recording)
    expected = jit_leaves((names(sample)[::-1], 1) for sample in samples)
    stacks = folded(recording)
    assert sum(stacks.values()) == len(samples)
    assert jit_leaves((stack.split(";"), count) for stack, count in stacks.items()) == expected

    blocks = jitstack("convert", "-f", "script", cwd=recording).stdout.strip().split("\n\n")
    assert all(re.match(r"\S+ +\d+/\d+ +\d+\.\d{6}: +\d+ cpu-clock\S*: \n", block) for block in blocks)
    script = [re.findall(r"^\t *[0-9a-f]+ (.+) \(.+\)$", block, re.M)[::-1] for block in blocks]
    assert jit_leaves((stack, 1) for stack in script) == expected

    graph = ElementTree.fromstring(jitstack("convert", "-f", "svg", cwd=recording).stdout)
    assert graph.find(f"{SVG}svg/{SVG}title").text.startswith(f"all ({len(samples)} samples, 100.00%)")


def test_flamegraph_pl_reads_folded_stacks(recording):
    script = shutil.which("flamegraph.pl") or next(Path("/usr/share/perl5").glob("**/flamegraph.pl"), None)
    script = script or next(Path("/usr/lib").glob("*/perl5/*/**/flamegraph.pl"), None)
    if not script:
        raise Missing("flamegraph.pl is not installed: Debian has it in libdevel-nytprof-perl")
    graph = run("perl", script, input=jitstack("convert", cwd=recording).stdout).stdout
    assert f"all ({len(samples_of(recording)):,} samples, 100%)" in graph


def test_several_events_are_kept_apart(folder, minijit):
    record(folder, [minijit, 200, 50, 0.2], "-g", "-e", "page-faults/period=1/")
    events = Counter(sample["event"] for sample in samples_of(folder))
    roots = Counter()
    for stack, count in folded(folder).items():
        roots[stack.split(";")[0]] += count
    assert len(events) == 2 and roots == events


def test_names_stay_text_everywhere(folder):
    Dump(7).lines(1, 0, HOSTILE, 3).load(1, 0, HOSTILE).write(folder)
    Recording().exec(1, 7, HOSTILE[20:]).map(1, 7).sample(5, 7, 4).write(folder)
    frame = samples_of(folder)[0]["frames"][0]
    assert frame["name"] == frame["file"] == HOSTILE.decode(errors="replace")
    assert folded(folder) == {"</script>]]><b a=\"'&: ?[2J\ufffd\U0001f600": 1}
    graph = ElementTree.fromstring(jitstack("convert", "-f", "svg", cwd=folder).stdout)
    assert graph.findall(f"{SVG}svg/{SVG}text")[2].text.startswith("</script>]]><b a=")
    for command in (["convert", "-f", "script"], ["dump", "jit-7.dump"], ["perfmap", "jit-7.dump"]):
        assert "\x1b" not in jitstack(*command, cwd=folder, text=False).stdout.decode()
    assert json.loads(jitstack("dump", "--json", "jit-7.dump", cwd=folder).stdout)["records"][1]["name"] == frame["name"]
