"""What report and annotate say about waits, allocations and threads, on profiles whose every figure is known."""

import pytest
from support import jitstack
from support.profiles import document, java_frame, native_frame, samples, write_jsonl

MS = 1_000_000
START = 1000 * MS
PARK = java_frame("jdk.internal.misc.Unsafe.park", 0)


def own(line, name="shop.Cart.total"):
    return java_frame(name, line)


def wait(start, length, kind, *frames, **fields):
    return samples(1, *frames, event="off-cpu", wait=kind, time=START + start * MS, weight=length * MS, **fields)


def running(start, length, *frames):
    return [sample for at in range(start, start + length, 5) for sample in samples(1, *frames, time=START + at * MS)]


def objects(event, at, size, kind, line):
    return samples(1, own(line), event=event, time=START + at * MS, weight=size, objects=size / 100, type=kind)


@pytest.fixture
def service(folder):
    """Ten seconds of all four events."""
    borrowed = [frame | {"approximate": True} for frame in (own(20), PARK)]
    write_jsonl(folder / "p.jsonl", [
        *running(0, 100, own(10)),
        *wait(100, 400, "lock", own(20), PARK), *wait(500, 240, "lock", own(20), PARK),
        *wait(800, 160, "sleep", own(20), PARK),
        *wait(1000, 700, "lock", *borrowed), *wait(2000, 500, "io", own(21, "shop.Cart.save")),
        *wait(0, 10000, "idle", java_frame("java.lang.Thread.run", 1), PARK, tid=8, thread="pool-1"),
        *objects("alloc", 100, 30_000_000, "byte[]", 30), *objects("alloc", 200, 10_000_000, "java.lang.String", 30),
        *objects("live", 100, 9_000_000, "int[]", 41),
        *(sample for at in (1000, 5000, 9000) for sample in objects("live", at, 2_000_000, "long[]", 40))])
    return folder / "p.jsonl"


def lines_of(report, event):
    return next(each["lines"] for each in report["events"] if each["event"] == event)


def test_the_first_screen_answers_each_event(service):
    screen = [" ".join(line.split()) for line in jitstack("report", service).stdout.splitlines()[:24]]
    for row in ("100.0% 20 shop/Cart.java:10 shop.Cart.total",
                "Where your code waits (of 2.00 s in all threads; --idle adds 10.0 s)",
                "75.0% 1.50 s 640 ms lock 89%, sleep 11% shop/Cart.java:20 shop.Cart.total",
                "100.0% 40.0 MB 4.00 MB/s byte[] 75%, java.lang.String 25% shop/Cart.java:30 shop.Cart.total",
                "40.0% 6.00 MB 1.0-9.0 s, growing long[] shop/Cart.java:40 shop.Cart.total",
                "60.0% 9.00 MB 9.9 s int[] shop/Cart.java:41 shop.Cart.total"):
        assert row in screen


def test_the_longest_wait_is_joined_from_its_pieces_and_is_no_sum_of_short_ones(service):
    assert lines_of(document("report", service), "off-cpu")[0]["longest"] == {
        "start": 100 * MS, "length": 640 * MS, "tid": 7, "thread": "main", "kind": "lock"}


def test_json_has_rates_types_and_ages(service):
    report = document("report", service)
    [garbage], [leak, cache] = lines_of(report, "alloc"), lines_of(report, "live")
    assert (garbage["bytes_per_second"], garbage["objects"]) == (4_000_000, 400_000)
    assert garbage["types"][0] == {"type": "byte[]", "weight": 30_000_000}
    assert (leak["youngest"], leak["oldest"], leak["is_growing"], cache["is_growing"]) == (1000 * MS, 9000 * MS, True, False)


@pytest.mark.parametrize("options, milliseconds", [
    (["--event", "off-cpu"], 2000), (["--event", "off-cpu", "--idle"], 12000), (["--event", "wall"], 2100),
    (["--event", "off-cpu", "--wait", "io,sleep"], 660), (["--event", "off-cpu", "--wait", "idle"], 10000),
    (["--event", "wall", "--time", "0.05-0.3"], 250)])
def test_filters_choose_waits_and_cut_them_to_the_range(service, options, milliseconds):
    assert document("report", *options, service)["weight"] == milliseconds * MS


def test_a_shortage_of_processors_is_pointed_out(service):
    starved = write_jsonl(service.with_name("starved.jsonl"), wait(0, 30, "runnable", own(1)) + wait(30, 70, "io", own(2)))
    assert "30% is waiting for a processor" in jitstack("report", starved).stdout
    assert "for a processor" not in jitstack("report", service).stdout


def test_an_unknown_kind_of_wait_is_refused(service):
    done = jitstack("report", "--wait", "mutex", service, check=False)
    assert done.returncode == 2 and "'mutex'" in done.stderr


def test_annotate_has_a_column_for_each_event(service):
    rows = [" ".join(line.split()) for line in jitstack("annotate", "total", service).stdout.splitlines()]
    assert "Self Total Waiting Allocated Live Line Source" in rows
    assert {"20 20 10", "1.50 s 20", "waiting time: lock 89%, sleep 11%", "40.0 MB 30", "6.00 MB 40"} <= set(rows)


def test_annotate_finds_a_function_that_only_waits(service):
    assert "total 500 ms (25.0%)" in jitstack("annotate", "save", service).stdout


def javascript(name, line, file="/srv/shop.js"):
    return {"name": name, "file": file, "line": line, "runtime": "v8", "kind": "interpreted"}


def test_an_event_loop_stalls_between_its_idle_waits(folder):
    handler, loop = javascript("handle", 5), native_frame("uv_run", "node")
    busy_but_healthy = [sample for at in range(500, 700, 10) for sample in
                        running(at, 5, handler) + wait(at + 5, 5, "idle", loop)]
    path = write_jsonl(folder / "p.jsonl", [
        *wait(0, 100, "idle", loop), *running(100, 10, handler),
        *wait(110, 190, "io", handler, javascript("stock", 15), javascript("execSync", 9, "node:child_process")),
        *running(350, 5, handler), *wait(300, 50, "idle", loop), *running(355, 45, handler, javascript("rank", 10)),
        *wait(400, 100, "idle", loop), *busy_but_healthy,
        *wait(0, 10, "idle", PARK, tid=8), *wait(10, 600, "lock", own(1), tid=8), *wait(610, 10, "idle", PARK, tid=8)])
    stalls = document("report", path)["stalls"]
    assert [(stall["start"], stall["length"], stall["line"]) for stall in stalls] == [
        (100 * MS, 200 * MS, 15), (350 * MS, 50 * MS, 10)]
    assert [frame["name"] for frame in stalls[0]["frames"]] == ["execSync", "stock", "handle"]
    assert "> stock  /srv/shop.js:15" in jitstack("report", path).stdout
    assert document("report", "--exclude", "uv_run", path)["stalls"] == []


@pytest.mark.parametrize("idle, lengths", [(1, [30, 30]), (10, [61])], ids=["busy", "quiet"])
def test_a_wait_too_short_to_be_seen_ends_a_stall_only_on_a_busy_loop(folder, idle, lengths):
    handler, loop = javascript("handle", 5), native_frame("uv_run", "node")
    path = write_jsonl(folder / "p.jsonl", [
        *wait(20 - idle, idle, "idle", loop), *running(20, 30, handler),
        *wait(50, 1, "lock", handler | {"approximate": True}),
        *running(51, 30, handler), *wait(81, idle, "idle", loop)])
    assert [stall["length"] / MS for stall in document("report", path)["stalls"]] == lengths


def test_a_pool_is_one_row_until_it_is_named(folder):
    names = ["http-[::1]-exec-1", "http-[::1]-exec-12", "http-[::1]-Poller", "C2 Compiler", "C1 Compiler"]
    path = write_jsonl(folder / "p.jsonl", [sample for tid, name in enumerate(names, 10)
                                            for sample in samples(2, own(1), tid=tid, thread=name)])
    assert document("report", path)["pools"] == [
        {"pool": "http-[::1]-exec-*", "threads": 2, "samples": 4, "weight": 20 * MS}]
    summed, opened = (jitstack("report", *options, path).stdout for options in ([], ["--thread", "http-[::1]-exec-*"]))
    assert "exec-* (2 threads)" in summed and "exec-12" not in summed and "exec-12" in opened and "Poller" not in opened


def test_namesakes_are_told_apart(folder):
    blocks = [{"name": "block in f", "file": "/a.rb", "line": line, "start_line": line, "runtime": "ruby",
               "kind": "interpreted"} for line in (3, 7)]
    frames = [own(1) | {"signature": "(int)"}, own(2) | {"signature": "(java.util.Map,a.B[])"},
              own(4) | {"signature": "(a.Date)"}, own(5) | {"signature": "(b.Date)"},
              own(3, "shop.Cart.alone"), *blocks,
              javascript("(anonymous)", 9) | {"start_line": 8}]
    text = jitstack("report", write_jsonl(folder / "p.jsonl", [samples(1, frame)[0] for frame in frames])).stdout
    for title in ("total(int)", "total(Map,B[])", "total(a.Date)", "total(b.Date)", "block in f a.rb:3",
                  "block in f a.rb:7", "(anonymous) shop.js:8"):
        assert text.count(title) == 2, title
    assert "alone()" not in text
    assert "total(java.util.Map,a.B[]) in" in jitstack("annotate", "total(Map,B[])", folder / "p.jsonl").stdout
    assert "block in f in /a.rb:7" in jitstack("annotate", "block in f a.rb:7", folder / "p.jsonl").stdout
