"""A program for each agent that compiles and drops code, a round at a time, as a test tells it to."""

import contextlib
import os
import subprocess

import support
from support import PROGRAMS
from support.recorder import compile_c, running

RUNTIMES = ["jvm", "node", "ruby"]


class Hosts:
    def __init__(self, folder):
        self.faults = compile_c(folder, "faults", "-shared", "-fPIC")
        self.classes = folder

    def command(self, runtime, *flags, with_agent=True):
        if runtime == "jvm":
            if not (self.classes / "Rounds.class").exists():
                support.compile_java(self.classes, support.java(), "Rounds")
            return [support.java(), "-Xbatch", "-Xms16m", "-Xmx16m", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                    *[support.java_agent()] * with_agent, *flags, "-cp", self.classes, "Rounds"]
        agent = ["-r", support.agent(runtime)] * with_agent
        if runtime == "node":
            return [support.node(), "--expose-gc", "--no-concurrent-recompilation", *agent, *flags,
                    PROGRAMS / "node/rounds.js"]
        return [support.ruby("4.0"), "--disable-gems", "--yjit-code-gc", "--yjit-exec-mem-size=1", *agent, *flags,
                PROGRAMS / "ruby/rounds.rb"]

    @contextlib.contextmanager
    def start(self, runtime, folder, *flags, fault=None, options="", with_agent=True):
        """Its files go to FOLDER/out, and what it says to FOLDER/errors. It must end well."""
        folder.mkdir(exist_ok=True)
        variables = {"JITAGENT_OPTIONS": f"dir=out,{options}"} | ({"LD_PRELOAD": self.faults, "FAULT": fault}
                                                                  if fault else {})
        with open(folder / "errors", "w") as errors, \
                running(*self.command(runtime, *flags, with_agent=with_agent), cwd=folder, env=os.environ | variables,
                        stdin=subprocess.PIPE, stderr=errors) as process:
            yield process
            process.stdin.close()
            assert process.wait(60) == 0, (folder / "errors").read_text()


def run_round(process, copies):
    """Returns the checksum."""
    print(copies, file=process.stdin, flush=True)
    while not (line := process.stdout.readline()).strip().isdigit():
        assert line, "the host has died"
    return int(line)


def complaints(folder):
    return [line for line in (folder / "errors").read_text().splitlines() if line.startswith("jitagent: ")]


def written(folder):
    return sum(path.stat().st_size for path in folder.glob("out/*"))
