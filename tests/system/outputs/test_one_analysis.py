"""The viewer counts and compares in JavaScript, since its filters change. On the same profiles, it must agree with the C."""

import random

import pytest
from support import jitstack
from support.outputs import read_page
from support.profiles import PERIOD, document, java_frame, native_frame, samples, write_jsonl

RUNTIMES = {"Native": "native", "Kernel": "kernel", "JVM": "jvm", "JavaScript": "v8", "Ruby": "ruby"}
# A view in the page's address, and the options that ask a command for the same.
VIEWS = {
    "": [],
    "frames=all": ["--plumbing"],
    "frames=managed": ["--managed"],
    "pid=8": ["--pid", 8],
    "event=page-faults": ["--event", "page-faults"],
    "from=1&to=4": ["--time", "1-4"],
    "label=label.route:/a": ["--label", "route=/a"],
}
VIEWS_OF_CAUSES = {
    "event=off-cpu": ["--event", "off-cpu"],
    "event=off-cpu&idle=1&from=1&to=4": ["--event", "off-cpu", "--idle", "--time", "1-4"],
    "event=off-cpu&only=wait:lock": ["--event", "off-cpu", "--wait", "lock"],
    "event=wall": ["--event", "wall"],
    "event=alloc&pid=8": ["--event", "alloc", "--pid", 8],
    "event=live": ["--event", "live"],
}


def script_frame(runtime, name, file, line, kind):
    return {"name": name, "file": file, "line": line, "start_line": 1, "runtime": runtime, "kind": kind}


def random_frame(chance):
    """Few enough that stacks recur, and of every kind that the tallies tell apart."""
    number, line = chance.randrange(3), chance.randrange(1, 4)
    kind = chance.choice(["interpreted", "interpreted", "compiled", "inlined"])
    return chance.choice([
        java_frame(f"shop.Cart.f{number}", line, kind, chance.choice(["c1", "c2"])),
        java_frame(f"java.util.List.f{number}", line, kind),
        script_frame("v8", f"js{number}", "/app/a.js", line, kind),
        script_frame("ruby", f"rb{number}", "/app/a.rb", line, kind if number else "interpreted"),
        native_frame(f"own{number}", "a.so") | {"file": "/app/a.c", "line": line},
        script_frame("v8", f"module{number}", "/app/node_modules/a/a.js", line, kind),
        native_frame(f"libc{number}"),
        native_frame("G1CollectedHeap::do_collection_pause_at_safepoint", "libjvm.so"),
        native_frame("vm_sendish", "libruby.so.3.4"),
        native_frame("schedule", "[kernel.kallsyms]", "kernel"),
        {"name": "call_stub", "runtime": "jvm", "kind": "stub"},
    ]) | {"approximate": chance.random() < 0.3}


def random_event(chance, has_all_events):
    weight = chance.choice([PERIOD // 5, PERIOD, 7 * PERIOD])
    events = [{"event": "page-faults"}, *[{"event": "cpu-clock"}] * 6]
    if has_all_events:
        events += [{"event": "off-cpu", "wait": kind} for kind in ("lock", "lock", "io", "runnable", "idle")]
        events += [{"event": event, "type": name, "objects": 3}
                   for event in ("alloc", "live") for name in ("Order", "byte[]")]
    return chance.choice(events) | {"weight": weight, "labels": {"route": chance.choice(["/a", "/b"])}}


def random_profile(path, seed, has_all_events=False):
    chance, made = random.Random(seed), []
    for _ in range(120):
        pid = chance.choice([7, 8])
        made += samples(chance.choice([1, 2, 5, 60]), *(random_frame(chance) for _ in range(chance.randrange(1, 7))),
                        pid=pid, tid=pid, **random_event(chance, has_all_events),
                        end="truncated" if chance.random() < 0.1 else "root")
    # A command knows only the samples that its filters keep, so each view must show that Ruby has a compiler.
    for event in "cpu-clock", "page-faults":
        made += samples(20, script_frame("ruby", "rb1", "/app/a.rb", 1, "compiled"), pid=8, tid=8, event=event,
                        labels={"route": "/a"})
    chance.shuffle(made)
    return write_jsonl(path, made)


def figures(rows, *keys):
    return {(row["name"], key): row[key] for row in rows for key in keys}


@pytest.mark.parametrize("seed, view", enumerate(VIEWS))
def test_the_page_counts_as_the_report_does(folder, seed, view):
    profile = random_profile(folder / "p.jsonl", seed)
    jitstack("convert", "-o", folder / "p.html", profile)
    page, report = read_page(folder / "p.html", view), document("report", *VIEWS[view], profile)
    tally, = page["tallies"]

    def as_shares(amounts, whole):
        return {key: amount / whole for key, amount in amounts.items()}

    def assert_same_shares(shown, reported):
        assert reported
        assert as_shares(shown, sum(tally["runtimes"].values())) == pytest.approx(as_shares(reported, report["weight"]))

    keys = "self", "total", "own", "approximate"
    assert_same_shares(figures(tally["functions"], *keys),
                       {(row["name"], key): row[f"{key}_weight"] for row in report["functions"] for key in keys})
    assert_same_shares({(line["file"], line["line"]): line["samples"] for line in tally["lines"]},
                       {(line["file"], line["line"]): line["weight"] for line in report["lines"] if line["is_own"]})
    assert_same_shares({RUNTIMES[name]: amount for name, amount in tally["runtimes"].items()},
                       {row["runtime"]: row["weight"] for row in report["runtimes"]})
    work = dict.fromkeys((row["work"] for row in report["work"]), 0)
    for stack in page["stacks"]:
        work[stack.get("work", "program")] += stack["samples"][0]
    assert_same_shares(work, {row["work"]: row["weight"] for row in report["work"]})
    assert {row["name"] for row in tally["functions"] if row["remark"] == "interpreted"} == \
        {row["name"] for row in report["functions"] if row.get("stuck_in_interpreter")}


@pytest.mark.parametrize("seed, view", enumerate(VIEWS_OF_CAUSES))
def test_the_page_blames_the_lines_that_the_report_does(folder, seed, view):
    profile = random_profile(folder / "p.jsonl", seed, has_all_events=True)
    jitstack("convert", "-o", folder / "p.html", profile)
    shown = {cause["place"]: cause for cause in read_page(folder / "p.html", view)["causes"]}
    reported = {f"{row['file']}:{row['line']}" if "line" in row else row["name"]: row
                for row in document("report", *VIEWS_OF_CAUSES[view], profile)["events"][0]["lines"]}
    assert reported and not shown.keys() ^ reported.keys()
    for place, row in reported.items():
        parts = {part.get("type") or part["kind"]: part["weight"] for part in row.get("types") or row["kinds"]}
        assert shown[place]["parts"] == pytest.approx(parts) and shown[place]["weight"] == pytest.approx(row["weight"])
        assert "is_growing" not in row or shown[place]["isGrowing"] == row["is_growing"]


@pytest.mark.parametrize("seed, options", enumerate([[], [], ["--absolute"], ["--absolute"], ["--event", "off-cpu"],
                                                     ["--event", "wall", "--absolute"], ["--event", "alloc"]]))
def test_the_page_compares_as_the_table_does(folder, seed, options):
    pair = [random_profile(folder / name, first + seed, "--event" in options) for name, first in (("a", 10), ("b", 20))]
    table = document("diff", "-o", folder / "p.html", *options, *pair)
    shown = read_page(folder / "p.html")["changes"]
    assert {row["beyond_noise"] for row in table["self"]} == {True, False}
    for key in "self", "own":
        changes = [{"name": row["name"], "change": row[key]["growth"], "noise": row[key]["noise"],
                    "beyond_noise": row[key]["isReal"]} for row in shown if any(row[key]["percents"])]
        compared = "change", "noise", "beyond_noise"
        assert figures(changes, *compared) == pytest.approx(figures(table[key], *compared), abs=0.001)
