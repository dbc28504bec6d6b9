"""Measures what the JVM's agent adds to loading classes and to a virtual thread's yield."""

import subprocess

from measuring import medians, show
from support import JITSTACK, compile_java, java, java_agent
from support.recorder import record, running


def jvm_class_loading(folder):
    for version in (8, 25):
        command = compile_java(folder, java(version), "ManyClasses")
        program = "ManyClasses", 30000, 0
        alone, with_agent = medians(folder, [*command, *program], [*command, java_agent("dir=out"), *program])
        show(f"JDK {version} loads 30,000 classes with the agent", f"{with_agent[0] / alone[0]:.2f}x",
             f"{alone[0]:.2f} s with none")


def jvm_yields(folder):
    runtime, *rest = [*compile_java(folder, java(25), "Yields"), "-Djdk.virtualThreadScheduler.parallelism=1", "Yields"]

    def nanoseconds(*start, was_recorded=False):
        with running(*start, *rest, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as jvm:
            jvm.stdout.readline()
            if was_recorded:
                record(folder, "-d", 0.1, "-p", jvm.pid)
            return int(jvm.communicate("")[0])

    alone = nanoseconds(runtime)
    for what, cost in (("under `record`", nanoseconds(JITSTACK, "record", "--", runtime)),
                       ("with a paused agent", nanoseconds(runtime, java_agent("paused"))),
                       ("paused, after a recording", nanoseconds(runtime, java_agent("paused"), was_recorded=True)),
                       ("after an attach with no agent", nanoseconds(runtime, was_recorded=True))):
        show(f"JDK 25's yield {what}", f"{cost / alone:.2f}x", f"{alone} ns with none")


BENCHMARKS = (jvm_class_loading, jvm_yields)
