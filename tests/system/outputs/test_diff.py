"""jitstack diff: what grew and shrank, and what is noise."""

import random
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import jitstack, node
from support.profiles import PERIOD, document, java_frame, samples, shop_samples, write_jsonl, write_shop


def real_changes(*arguments, key="self"):
    return [(each["name"], round(each["change"])) for each in document("diff", *arguments)[key] if each["beyond_noise"]]


@pytest.fixture
def pair(folder):
    return write_shop(folder, "before.jsonl"), write_shop(folder, "after.jsonl", total=100, parse=500)


def test_what_grew_comes_first_with_its_line_and_noise_is_marked(pair):
    assert real_changes(*pair) == real_changes(*pair, key="own") == [("shop.Cart.parse", 30), ("shop.Cart.total", -30)]
    rows = [line.split() for line in jitstack("diff", *pair).stdout.splitlines()[6:9]]
    assert [row[2] for row in rows] == ["grew", "shrank", "noise"]
    assert rows[0][3:] == ["20.0%", "50.0%", "shop.Cart.parse", "shop/Cart.java:50"]


def test_shares_are_normalised_unless_times_are_asked_for(folder):
    pair = write_shop(folder), write_jsonl(folder / "thrice.jsonl", shop_samples() * 3)
    assert "Nothing changed beyond noise" in jitstack("diff", *pair).stdout
    assert real_changes("--absolute", *pair)[0] == ("shop.Cart.total", 80)


@pytest.mark.parametrize("limit, status", [("5", 1), ("29%", 1), ("31", 0)])
def test_fail_above_serves_a_ci_job(pair, limit, status):
    done = jitstack("diff", "--fail-above", limit, *pair, check=False)
    assert done.returncode == status and "grew" in done.stdout and ("shop.Cart.parse grew" in done.stderr) == bool(status)


@pytest.mark.parametrize("count", [100, 2000, 100000])
def test_chance_alone_is_never_a_change_among_hundreds_of_functions(folder, count):
    chance = random.Random(count)
    for _ in range(10):
        for name in ("a", "b"):
            drawn = Counter(chance.choices(range(500), [1 / rank for rank in range(1, 501)], k=count))
            (folder / name).write_text("".join(f"main;f{number} {each}\n" for number, each in drawn.items()))
        assert "Nothing changed" in jitstack("diff", "--fail-above", 0, "a", "b", cwd=folder).stdout


def test_a_function_is_the_same_after_its_lines_and_its_folder_have_moved(folder):
    def write(name, root, shift):
        frames = [{"name": function, "file": f"{root}/a.js", "line": start + shift, "start_line": start + shift,
                   "runtime": "v8", "kind": "compiled"}
                  for function, start in (("f", 1), ("(anonymous)", 5), ("(anonymous)", 9))]
        return write_jsonl(folder / name, [each for frame in frames for each in samples(300, frame)])

    assert not real_changes(write("a", "/main", 0), write("b", "/branch", 2))


def test_folded_stacks_can_be_compared_with_another_kind_of_input(folder, pair):
    jitstack("convert", "-o", folder / "before.folded", pair[0])
    assert real_changes(folder / "before.folded", pair[1]) == real_changes(*pair)


def test_different_events_are_refused(folder):
    faults = write_jsonl(folder / "faults.jsonl", [sample | {"event": "page-faults"} for sample in shop_samples()])
    done = jitstack("diff", write_shop(folder), faults, check=False)
    assert done.returncode == 1 and "cpu-clock and page-faults" in done.stderr


def test_the_differential_flame_graph(folder, pair):
    jitstack("diff", "-o", folder / "d.svg", *pair)
    titles = [title.text for title in ElementTree.parse(folder / "d.svg").iterfind(".//{*}title")]
    verdicts = {title.split()[0]: title.rsplit(", ", 1)[-1] for title in titles}
    assert [verdicts[f"shop.Cart.{name}"] for name in ("parse", "total", "label")] == [
        "doubled or new", "halved or gone", "within noise"]


def write_run(path, all_samples, run):
    return write_jsonl(path, [sample | ({"run": run} if run else {}) for sample in all_samples])


@pytest.mark.parametrize("before, after, options, by_time", [
    ("whole", "whole", [], True), (None, "whole", [], True), (None, None, [], False), ("part", "whole", [], False),
    ("whole", "whole", ["--shares"], False), ("whole", "whole", ["--time", "0.1-"], False),
    ("part", "part", ["--absolute"], True)])
def test_whole_runs_are_compared_by_time_and_the_totals_always_lead(folder, before, after, options, by_time):
    pair = write_run(folder / "a", shop_samples(), before), write_run(folder / "b", shop_samples() * 3, after)
    done = jitstack("diff", "--fail-above", 5, *options, *pair, check=False)
    assert done.returncode == by_time and done.stdout.splitlines()[2].startswith("Total CPU time: ")
    changes = document("diff", *options, *pair)
    assert changes["absolute"] == by_time and changes["total"]["beyond_noise"]
    assert changes["total"]["change"] == pytest.approx(200, abs=5)


def test_folded_stacks_have_no_times_to_compare(folder):
    whole = write_run(folder / "a", shop_samples(), "whole")
    jitstack("convert", "-o", folder / "a.folded", whole)
    assert not document("diff", folder / "a.folded", whole)["absolute"]


def test_growth_that_is_spread_over_many_functions_fails_the_gate_by_the_total(folder):
    def write(name, count):
        frames = [java_frame(f"a.B.f{number}", 1) for number in range(300)]
        return write_run(folder / name, [each for frame in frames for each in samples(count, frame)], "whole")

    done = jitstack("diff", "--fail-above", 5, write("a", 2), write("b", 4), check=False)
    assert done.returncode == 1 and "the total grew from 100.0% to 200.0%" in done.stderr
    assert "no one function's part" in done.stdout


def test_three_times_the_work_fails_the_gate_also_against_a_stored_baseline(folder, sampling):
    (folder / "b.js").write_text(
        "function work() { let h = 0; for (let i = 0; i < 2e6; i++) h += Math.sqrt(i); return h; }\n"
        "while (process.cpuUsage().user < process.argv[2] * 1e6) work();\n")
    for name, seconds in (("a", 0.5), ("again", 0.5), ("b", 1.5)):
        jitstack("record", "-o", name, "--", node(), "b.js", seconds, cwd=folder)
    jitstack("convert", "-o", "a.jsonl.gz", "a", cwd=folder)
    for baseline in ("a", "a.jsonl.gz"):
        assert "Nothing changed beyond noise." in jitstack("diff", "--fail-above", 0, baseline, "again", cwd=folder).stdout
        done = jitstack("diff", "--fail-above", 5, baseline, "b", cwd=folder, check=False)
        assert done.returncode == 1 and "work grew" in done.stderr


def shops_with(folder, before, after):
    return [write_run(folder / name, shop_samples() + more, "whole") for name, more in (("a", before), ("b", after))]


def waits(count, milliseconds, kind, name="a.B.lock"):
    return samples(count, java_frame(name, 7), event="off-cpu", wait=kind, weight=milliseconds * 10**6)


def allocations(count, event, name="a.B.make"):
    return samples(count, java_frame(name, 9), event=event, weight=500_000, objects=100.0)


@pytest.mark.parametrize("before, after, row", [
    (waits(1, 100, "lock"), waits(1, 2000, "lock"), "grew 100 ms 2.00 s a.B.lock"),
    (waits(1, 9000, "idle"), waits(1, 9000, "idle") + waits(3, 500, "io"), "grew 0 ns 1.50 s a.B.lock"),
    (allocations(100, "alloc"), allocations(400, "alloc"), "grew 50.0 MB 200 MB a.B.make"),
    (allocations(2, "live", "a.B.start"), allocations(2, "live", "a.B.start") + allocations(60, "live"),
     "grew 0 B 30.0 MB a.B.make")], ids=["longer wait", "new wait", "garbage", "leak"])
def test_waits_and_bytes_are_compared_beside_cpu_time(folder, before, after, row):
    pair = shops_with(folder, before, after)
    done = jitstack("diff", "--fail-above", 5, *pair, check=False)
    assert done.returncode == 1 and row in " ".join(done.stdout.split())
    [other] = document("diff", *pair)["other_events"]
    assert other["after"]["event"] == after[0]["event"] and other["total"]["beyond_noise"]


@pytest.mark.parametrize("before, after", [
    (waits(1, 2, "io"), waits(1, 60, "io")), (waits(1, 100, "runnable"), waits(90, 100, "runnable")),
    (waits(1, 100, "idle"), waits(1, 9000, "idle")), ([], waits(9, 900, "lock")),
    (waits(1, 100, "io"), waits(1, 100, "io") + waits(1, 9000, "other", "[unsampled]")),
    ([], samples(150, {"name": "[unsampled]"}, weight=PERIOD // 2)),
    (allocations(400, "alloc"), [each | {"frames": [{"name": "ArrayConstructor", "runtime": "v8"}, *each["frames"]]}
                                 for each in allocations(400, "alloc")])],
    ids=["a short wait", "a busy machine", "idleness", "waits on one side alone",
         "a missed wait", "missed time", "a builtin"])
def test_changes_that_say_nothing_of_the_code_raise_no_alarm(folder, before, after):
    pair = shops_with(folder, before, after)
    assert "Nothing changed beyond noise." in jitstack("diff", "--fail-above", 0, *pair).stdout
