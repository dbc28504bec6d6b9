"""Choosing samples by clock time and by label."""

import datetime

import pytest
from support import jitstack
from support.profiles import document, java_frame, samples, write_jsonl

SECOND = 1_000_000_000
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def write_from(folder, start, count=60, step=1):
    """A sample at each step, whose line is its number."""
    epoch = int(datetime.datetime.fromisoformat(start).timestamp())
    return write_jsonl(folder / "p.jsonl", [
        samples(1, java_frame("a.B.c", 1 + i), time=(5 + i * step) * SECOND, unix_time=(epoch + i * step) * SECOND)[0]
        for i in range(count)])


def chosen(path, text):
    lines = [line["line"] - 1 for line in document("report", f"--time={text}", path, env=BERLIN)["lines"]]
    return min(lines), max(lines)


@pytest.mark.parametrize("text, expected", [
    ("14:02:10-14:02:30", (10, 29)), ("14:02:10.5..14:02:12.01", (11, 12)), ("14:02:50-", (50, 59)), ("-14:02:05", (0, 4)),
    ("13:00-14:02:05", (0, 4)), ("13:02:10-13:02:30Z", (10, 29)), ("2026-03-01T14:02:10-14:02:30", (10, 29)),
    ("2026-03-01T13:02:10Z/2026-03-01T13:02:30Z", (10, 29)), ("2026-03-01T08:02:10-05:00..08:02:30", (10, 29)),
    ("2026-03-01 14:02:10-2026-03-01 14:02:30", (10, 29)), ("10:20", (10, 19))])
def test_a_range_may_be_of_clock_times(folder, text, expected):
    assert chosen(write_from(folder, "2026-03-01T14:02:00+01:00"), text) == expected


def test_a_range_may_span_midnight(folder):
    path = write_from(folder, "2026-03-01T23:59:30+01:00")
    assert (chosen(path, "23:59:50-00:00:10"), chosen(path, "00:00:10-00:00:20")) == ((20, 39), (40, 49))


@pytest.mark.parametrize("start, step, text, message", [
    ("2026-10-25T02:30:00+02:00", 1, "02:30:10-02:30:20", "clocks were put back"),
    ("2026-03-29T01:59:30+01:00", 1, "02:00:10-02:00:20", "no such time"),
    ("2026-03-01T14:02:00+01:00", 1, "2026-02-30T14:02-", "no such time"),
    ("2026-03-01T14:02:00+01:00", 3600, "15:00-16:00", "several days"),
    ("2026-03-01T14:02:00+01:00", 1, "2026-03-01T14:02-05:00", "put .. between"),
    ("2026-03-01T14:02:00+01:00", 1, "14:02:30-14:02:10", "does not end after"),
    ("2026-03-01T14:02:00+01:00", 1, "12:00-12:01", "from 2026-03-01 14:02:00 CET"),
    ("2026-03-01T14:02:00+01:00", 1, "14:02:10-25:00", "no range")])
def test_a_doubtful_range_gets_a_message(folder, start, step, text, message):
    done = jitstack("report", "--time", text, write_from(folder, start, step=step), env=BERLIN, check=False)
    assert done.returncode and message in done.stderr and not done.stdout


def test_a_profile_without_a_clock_says_so(folder):
    path = write_jsonl(folder / "p.jsonl", samples(1, java_frame("a.B.c", 1)))
    assert "at what clock time" in jitstack("report", "--time", "14:02-14:03", path, check=False).stderr


def test_a_report_says_when_its_samples_were_taken(folder):
    path = write_from(folder, "2026-03-01T14:02:00+01:00")
    assert "over 20.00 s from 2026-03-01 14:02:10 CET" in jitstack("report", "--time", "10-30", path, env=BERLIN).stdout


def test_a_recording_knows_its_clock_time(folder):
    before = datetime.datetime.now(datetime.timezone.utc)
    jitstack("record", "--", "python3", "-c", "sum(range(5_000_000))", cwd=folder)
    whole = document("report", cwd=folder)
    assert 0 <= whole["start_time"] / SECOND - before.timestamp() < 60
    assert document("report", "--time", f"{before.isoformat()}..", cwd=folder)["samples"] == whole["samples"]


@pytest.fixture
def labelled(folder):
    def work(count, line, **fields):
        return samples(count, java_frame("a.B.c", line), **fields)

    return write_jsonl(folder / "p.jsonl", [
        *work(8, 1, labels={"route": "/orders", "tenant": "a"}), *work(4, 1, labels={"route": "/orders", "tenant": "b"}),
        *work(2, 2, labels={"route": "/users", "tenant": "a"}), *work(1, 3),
        *work(1, 4, labels={"route": "/users"}, event="off-cpu", wait="io", weight=SECOND)])


@pytest.mark.parametrize("labels, count", [(["route=/orders"], 12), (["route=/orders", "route=/users"], 14),
                                           (["route=/orders", "tenant=a"], 8), (["tenant=*"], 14)])
def test_each_key_needs_one_of_its_values(labelled, labels, count):
    assert document("report", *(f"--label={label}" for label in labels), labelled)["samples"] == count


def test_a_label_that_keeps_nothing_names_the_choices(labelled):
    assert "route=/orders, tenant=a" in jitstack("report", "--label", "rout=/orders", labelled, check=False).stderr
    assert "KEY=VALUE" in jitstack("report", "--label", "route", labelled, check=False).stderr


def test_the_report_groups_every_event_by_label(labelled):
    rows = document("report", labelled)["labels"]
    assert [(row["key"], row["value"], row["samples"], row["weights"][1]) for row in rows] == [
        ("route", "/orders", 12, 0), ("tenant", "a", 10, 0), ("tenant", "b", 4, 0), ("route", "/users", 2, SECOND)]
    assert "13.3% 2 1.00 s route=/users a/B.java:2" in " ".join(jitstack("report", labelled).stdout.split())
