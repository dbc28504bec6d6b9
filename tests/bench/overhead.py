"""Measures what the agents and the recorder cost programs that run for a few seconds, and compile all the while."""

import shutil
import statistics
import time

import support
from measuring import cpu_seconds, javac, mean_and_margin, show
from support import JITSTACK

LEAST_PAIRS = 4
# The functions by which a runtime enters an agent, and those in which it prepares its reports for one.
IN_AGENT = {"javac": ["on_compiled_method", "on_class_prepare", "on_dynamic_code", "on_vm_", "Agent_OnLoad"],
            "tsc": ["record_v8_event", "napi_register_module_v1"],
            "RDoc with YJIT": ["on_signal", "close_pages", "open_pages", "Init_jitagent"]}
IN_REPORTING = ["Jvmti", "CodeCreateEvent", "LogFunctionCompilation", "perf_event_mmap"]


def compiling_jobs(folder):
    rdoc = support.rdoc_job(support.ruby("3.4"), "--yjit", "net", "optparse.rb", "uri", "rubygems/commands")
    return {"javac": [*javac(), *support.javac_job(folder)], "tsc": [support.node(), *support.tsc_job()],
            "RDoc with YJIT": [*rdoc, "-o", "pages"]}


def run_in_pairs(folder, first, second, seconds):
    """The results of cpu_seconds for each pair. The two take turns at going first."""
    pairs, deadline = [], time.monotonic() + seconds
    while len(pairs) < LEAST_PAIRS or time.monotonic() < deadline:
        order, pair = 1 if len(pairs) % 2 else -1, []
        for command in [first, second][::order]:
            pair.append(cpu_seconds(folder, command))
            shutil.rmtree(folder / "jitstack.rec", ignore_errors=True)
        pairs.append(pair[::order])
    return pairs


def added_time(pairs):
    return mean_and_margin([100 * (second.total / first.total - 1) for first, second in pairs])


def agent_shares(folder):
    """The share of samples in the agent or in what it calls, and in the work of telling it."""
    for what, command in compiling_jobs(folder).items():
        support.jitstack("record", "-F", 1999, "--", *command, cwd=folder)
        stacks = [line.rsplit(" ", 1) for line in support.jitstack("convert", "--plumbing", cwd=folder).stdout.splitlines()]
        handlers = [*IN_AGENT[what], "activity_tick"]
        inside, in_all = (100 * sum(int(count) for stack, count in stacks if any(word in stack for word in words))
                          / sum(int(count) for _, count in stacks)
                          for words in (handlers, handlers + IN_REPORTING))
        show(f"{what}, samples in the agent", f"{inside:.1f}%", f"{in_all:.1f}% with the work of telling it")


def record_pairs(folder):
    for (what, command), seconds in zip(compiling_jobs(folder).items(), (230, 100, 130)):
        pairs = run_in_pairs(folder, command, [JITSTACK, "record", "--", *command], seconds)
        own = statistics.median(100 * recorded.own / plain.total for plain, recorded in pairs)
        show(f"{what}, record, {len(pairs)} pairs of runs", added_time(pairs),
             f"of {statistics.median(plain.total for plain, _ in pairs):.1f} s; the recorder's own part is {own:.1f}%")


def allocation_pairs(folder):
    for what, command in compiling_jobs(folder).items():
        pairs = run_in_pairs(folder, [JITSTACK, "record", "--", *command],
                             [JITSTACK, "record", "-e", "cpu-clock,alloc,live", "--", *command], 35)
        show(f"{what}, added by alloc and live, {len(pairs)} pairs of runs", added_time(pairs))


BENCHMARKS = [agent_shares, record_pairs, allocation_pairs]
