"""jitstack diff: what grew and shrank, and what is noise."""

import random
from collections import Counter
from xml.etree import ElementTree

import pytest
from support import jitstack
from support.profiles import document, samples, shop_samples, write_jsonl, write_shop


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
