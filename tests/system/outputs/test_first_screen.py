"""On real services, the first screen of a report names the planted line, with no option."""

import re

import pytest
from support import JITSTACK, fastify, jitstack, rails, tomcat

RECORD = [JITSTACK, "record"]


def first_rows(folder, heading):
    """The rows of a list that opens the report."""
    screen = "\n".join(jitstack("report", cwd=folder).stdout.splitlines()[:24])
    return re.search(rf"^{heading}.*\n.*\n((?:  +[\d.]+%.*\n?)+)", screen, re.M)[1].splitlines()


def hottest_row(folder):
    return first_rows(folder, "Hottest lines of your code")[0]


def assert_waits(folder, place, kind):
    rows = first_rows(folder, "Where your code waits")
    assert any(f"{place} " in row and f" {kind}" in row for row in rows), "\n".join(rows)


def repeat(load, requests):
    """A number of requests, so that the start-up's share is the same on a slow machine."""
    while requests > 0:
        requests -= load()


def in_tomcat(tag):
    return "{}:{}".format(*tomcat.marked(tag))


def in_rails(tag):
    path, line = rails.planted(tag)
    return f"{path.name}:{line}"


def test_tomcats_slow_line(folder):
    with tomcat.serving(folder, prefix=[*RECORD, "--"]) as shop:
        repeat(lambda: shop.load("/slow", seconds=0.5), 500)
    assert in_tomcat("slow") in hottest_row(folder)
    text = jitstack("report", "-n", 0, cwd=folder).stdout
    assert "org/h2" not in text.partition("Your code is com.shop.*")[0]


def test_rails_slow_line(folder):
    with rails.service(folder, *RECORD, "--") as puma:
        repeat(lambda: rails.load(puma.port, ["/", "/slow"], 0.5), 240)
    assert in_rails("slow") in hottest_row(folder)


def test_fastifys_slow_line(folder):
    fastify.record(folder, 3, ["/products", "/search"])
    assert f"shop.js:{fastify.LINES['slow']} " in hottest_row(folder)


@pytest.mark.full
def test_tomcats_contended_monitor_and_starved_pool(folder):
    with tomcat.serving(folder, prefix=[*RECORD, "-e", "wall", "--"]) as shop:
        shop.load("/monitor", "/pool", seconds=3, clients=8)
    assert_waits(folder, in_tomcat("monitor"), "lock")
    assert_waits(folder, in_tomcat("pool"), "lock")


@pytest.mark.full
def test_pumas_slow_query_and_gvl(folder):
    with rails.service(folder, *RECORD, "-e", "wall", "--") as puma:
        rails.load(puma.port, ["/query"], 2)
        rails.load(puma.port, ["/contended"], 2, clients=3)
    assert_waits(folder, in_rails("query"), "sleep")
    assert_waits(folder, in_rails("contended"), "gvl")


def test_fastifys_exec_sync_waits_and_stalls_the_loop(folder):
    fastify.record(folder, 2, ["/products", "/stock"], "-e", "wall")
    assert_waits(folder, f"shop.js:{fastify.LINES['child']}", "io")
    assert re.search(r"execSync .*\n +> stockLevel ", jitstack("report", cwd=folder).stdout)
