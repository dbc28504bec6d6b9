#!/usr/bin/python3
"""Measures jitstack beside its peers. Each figure is a ratio from one run, of CPU time unless it says otherwise.

If $JITSTACK_EARLIER_BUILD names the folder of another build, the recorder and `report` are compared with that too."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

import accuracy  # noqa: E402
import answers  # noqa: E402
import attaching  # noqa: E402
import backtraces  # noqa: E402
import conversion  # noqa: E402
import jvm_agent  # noqa: E402
import outside  # noqa: E402
import overhead  # noqa: E402
import recordings  # noqa: E402
import server  # noqa: E402
import support  # noqa: E402
import waits  # noqa: E402
from measuring import show  # noqa: E402


def main():
    benchmarks = {function.__name__: function
                  for module in (server, overhead, recordings, outside, accuracy, conversion, waits, answers, attaching,
                                 backtraces, jvm_agent)
                  for function in module.BENCHMARKS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(benchmarks)}; the default is all")
    names = parser.parse_args().names or benchmarks
    if unknown := set(names) - set(benchmarks):
        parser.error(f"there is no benchmark {unknown.pop()}")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="jitstack-bench-") as folder:
            try:
                benchmarks[name](Path(folder))
            except support.Missing as missing:
                show(name, "skipped", str(missing))


if __name__ == "__main__":
    main()
