"""Every table marks the rows whose names or lines are mostly inferred, and no others."""

import re

import pytest
from support import jitstack
from support.browser import Browser, Page
from support.profiles import document, java_frame, samples, write_jsonl


def write_profile(folder, name="p.jsonl", guessed=300):
    main = java_frame("a.B.main", 1)
    return write_jsonl(folder / name, [
        *samples(guessed, main, java_frame("a.B.guessed", 5, approximate=True)),
        *samples(100, main, java_frame("a.B.guessed", 6)),
        *samples(100, main, java_frame("a.B.known", 10, approximate=True)),
        *samples(500, main, java_frame("a.B.known", 10))])


def marked(text):
    return re.findall(r"(\S+) ~", text)


def test_report(folder):
    text = jitstack("report", write_profile(folder)).stdout
    assert marked(text) == ["a/B.java:5", "a.B.guessed"] and text.count("~ The name or line is mostly inferred") == 2
    functions = document("report", write_profile(folder))["functions"]
    assert {each["name"]: each["approximate"] for each in functions} == {"a.B.known": 100, "a.B.guessed": 300, "a.B.main": 0}


def test_annotate(folder):
    assert marked(jitstack("annotate", "guessed", write_profile(folder)).stdout) == ["5"]
    assert "~" not in jitstack("annotate", "known", write_profile(folder)).stdout


def test_diff_marks_what_is_inferred_on_either_side(folder):
    sides = write_profile(folder, "before.jsonl", 900), write_profile(folder, "after.jsonl", 0)
    assert marked(jitstack("diff", *sides).stdout) == ["a.B.guessed"] * 2
    assert marked(jitstack("diff", *sides[::-1]).stdout) == ["a.B.guessed", "a/B.java:5"] * 2
    changes = document("diff", *sides)
    assert [change["name"] for change in changes["own"] + changes["self"] if change["approximate"]] == ["a.B.guessed"] * 2


@pytest.mark.xdist_group("viewer")
def test_viewer(folder):
    def badged(place):
        return page.evaluate(f"[...document.querySelectorAll('{place} .badge')].map((badge) => badge.previousSibling.data)")

    jitstack("convert", write_profile(folder), "-o", "p.html", cwd=folder)
    sides = write_profile(folder, "before.jsonl", 900), write_profile(folder, "after.jsonl", 0)
    jitstack("diff", *sides, "-o", "d.html", cwd=folder)
    with Browser() as browser, Page(browser) as page:
        page.open(folder / "p.html", "#tab=table")
        assert badged("#table-view") == ["B.guessed"] and badged("#panel") == ["B.java:5", "B.guessed"]
        page.open(folder / "d.html", "#tab=table")
        assert badged("#table-view") == ["B.guessed"] and badged("#panel") == ["B.guessed"] * 2
