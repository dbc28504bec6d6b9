"""The filters and shapes that all commands share."""

import pytest
from support import jitstack, names, samples_of
from support.profiles import document, folded, native_frame, samples, write_jsonl, write_shop

MAIN = "start_thread;call_stub;shop.Cart.main"


@pytest.mark.parametrize("options, count", [
    ("--pid 9", 50), ("--pid 7,9", 1000), ("--thread 8", 150), ("--thread worker-*", 150), ("--thread main --thread 9", 850),
    ("--event cpu-clock", 1000), ("--time 1-2", 200), ("--time 4-", 200), ("--time -500ms", 100), ("--time 0.5s..1.5s", 200),
    ("--include Cart\\.(parse|ship)", 350), ("--include parse --include compress", 250), ("--exclude ^shop", 50),
    ("--include main --exclude total --time 2.5-", 300)])
def test_every_command_keeps_the_same_samples(folder, options, count):
    arguments = [*options.split(), write_shop(folder)]
    assert len(samples_of(folder, *arguments)) == sum(folded(folder, *arguments).values()) == count
    report = document("report", *arguments)
    assert (report["samples"], report["health"]["left_out_by_filters"]) == (count, 1000 - count)
    assert document("diff", *arguments, arguments[-1])["after"]["samples"] == count


def test_annotate_takes_the_filters_too(folder):
    assert "total 100 (100.0%) of 100 samples" in jitstack("annotate", "--time", "1.5-2", "total", write_shop(folder)).stdout


@pytest.mark.parametrize("options, hint", [("--thread mian", "main, worker-1, gzip"), ("--pid 1", "7, 9"),
                                           ("--event cycles", "cpu-clock"), ("--time 9-", "span 4.995 s")])
def test_a_filter_that_keeps_nothing_says_what_there_is(folder, options, hint):
    done = jitstack("convert", "-o", "p.html", *options.split(), write_shop(folder), cwd=folder, check=False)
    assert done.returncode == 1 and hint in done.stderr and not list(folder.glob("p.*"))


def test_managed_frames_take_the_time_of_what_they_call(folder):
    stacks = folded(folder, "--managed", write_shop(folder))
    assert stacks["shop.Cart.main;shop.Cart.label"] == stacks["[no managed frame]"] == 50 and sum(stacks.values()) == 1000


def test_splitting_by_line_and_by_tier(folder):
    def leaves(how):
        stacks = folded(folder, "--split", how, write_shop(folder))
        return {stack.split(";")[-1]: count for stack, count in stacks.items() if "total" in stack}

    assert leaves("line") == {"shop.Cart.total (Cart.java:31)": 300, "shop.Cart.total (Cart.java:32)": 100}
    assert leaves("tier") == {"shop.Cart.total [c2]": 300, "shop.Cart.total [c1]": 100}
    assert leaves("line,tier") == {"shop.Cart.total (Cart.java:31) [c2]": 300, "shop.Cart.total (Cart.java:32) [c1]": 100}


def test_plumbing_is_folded_away_unless_asked_for_and_jsonl_stays_complete(folder):
    def functions(*options):
        return {function["name"] for function in document("report", *options, path)["functions"]}

    path = write_shop(folder)
    assert functions("--plumbing") - functions() == {"call_stub"}
    assert "call_stub" in names(samples_of(folder, path)[0])
    assert f"{MAIN};shop.Cart.total" in folded(folder, path)
    assert "start_thread;shop.Cart.main;shop.Cart.total" in folded(folder, "--no-plumbing", path)


def test_rubys_interpreter_is_folded_away_between_ruby_frames_only(folder):
    def ruby(name):
        return {"name": name, "file": "/app/a.rb", "line": 1, "runtime": "ruby", "kind": "interpreted"}

    loop, sweep = (native_frame(name, "libruby.so.3.4") for name in ("vm_exec_core", "gc_sweep"))
    path = write_jsonl(folder / "p.jsonl", samples(3, loop, ruby("run"), loop, ruby("step"), loop, sweep))
    assert folded(folder, path) == {"run;step;gc_sweep": 3}
    assert folded(folder, "--plumbing", path) == {"vm_exec_core;run;vm_exec_core;step;vm_exec_core;gc_sweep": 3}
