#!/usr/bin/env python3
"""Runs a command beside stopped VMs, whose ids it gets in $JITSTACK_FUZZ_PIDS: with_vms.py some|all COMMAND..."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
import support  # noqa: E402
from support.recorder import running  # noqa: E402

VERSIONS = {"some": ([17], [None], ["3.1"], ["3.11"]),
            "all": ([8, 17, 25], [20, 22, 26], ["3.1", "3.4", "4.0"], ["3.10", "3.11", "3.12", "3.14t"])}


def commands(folder, javas, nodes, rubies, pythons):
    parked = Path(__file__).with_name("parked")
    support.run(support.java().resolve().with_name("javac"), "--release", 8, "-d", folder, parked / "Parked.java")
    for version in javas:
        yield support.java(version), "-Xbatch", "-XX:+UseSerialGC", "-Xmx32m", "-cp", folder, "Parked"
    for version in nodes:
        yield support.node(version), "--allow-natives-syntax", "--sparkplug", parked / "parked.js"
    for version in rubies:
        yield support.ruby(version), "--yjit", parked / "parked.rb"
    for version in pythons:
        yield support.python(version), parked / "parked.py"


def main(choice, *command):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        vms = [stack.enter_context(running(*words, stdin=subprocess.PIPE)) for words in commands(folder, *VERSIONS[choice])]
        for vm in vms:
            assert vm.stdout.readline() == "parked\n"
            vm.send_signal(signal.SIGSTOP)
        return subprocess.call(command, env=os.environ | {"JITSTACK_FUZZ_PIDS": " ".join(str(vm.pid) for vm in vms)})


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
