"""Measures `jitstack bt`: a core beside the JDK's own tool, the pause of a live process, and a large core."""

import re
import statistics
import subprocess

import support
from measuring import compare, measure, medians, show
from support import JITSTACK
from support.backtraces import make_core, trouble
from support.recorder import running


def bt_core(folder):
    core, _ = make_core(folder, trouble(folder, "java"))
    java = support.java().resolve()
    jhsdb = [java.with_name("jhsdb"), "jstack", "--mixed", "--exe", java, "--core", core]
    compare("bt, a JVM's core, beside jhsdb jstack --mixed", *medians(folder, [JITSTACK, "bt", core], jhsdb))


def bt_pause(folder):
    with running(*support.compile_java(folder, support.java(), "Crowd"), "Crowd", stdin=subprocess.PIPE) as crowd:
        crowd.stdout.readline()
        said = [support.jitstack("bt", "-p", crowd.pid).stderr for _ in range(21)]
    pauses = [float(re.search(r"stopped for ([\d.]+) ms", each)[1]) for each in said]
    show("bt, the pause of a JVM with 200 threads", f"{statistics.median(pauses):.1f} ms", f"at most {max(pauses):.1f} ms")


def bt_large_core(folder):
    core, _ = make_core(folder, trouble(folder, "java", flags=["-Xms4g", "-Xmx4g", "-XX:+AlwaysPreTouch"]))
    seconds, megabytes, _ = measure(folder, JITSTACK, "bt", core)
    show(f"bt, a core of {core.stat().st_size / 2**30:.1f} GB", f"{megabytes:.0f} MB", f"{seconds:.2f} s")


BENCHMARKS = (bt_core, bt_pause, bt_large_core)
