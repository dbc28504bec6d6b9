"""churn.py SECONDS: compiles two functions of the same size in turn, so that each gets the other's addresses."""

import sys
import time


def make(letter, padding):
    scope = {}
    exec(compile(f"def made_{letter}():\n{padding}    return sum(range(20_000))", f"{letter}.py", "exec"), scope)
    return scope.pop(f"made_{letter}")


def call_a():
    make("a", "")()


def call_b():
    make("b", "\n")()


while time.process_time() < float(sys.argv[1]):
    call_a()
    call_b()
