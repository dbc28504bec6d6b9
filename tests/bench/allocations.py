"""Measures what sampling allocations adds to a recording."""

from overhead import compiler_jobs, paired_overhead, rdoc_jobs
from support import JITSTACK


def allocation_pairs(folder):
    for what, command, _ in [*compiler_jobs(folder), rdoc_jobs()[-1]]:
        variants = {f"added by {events}": [JITSTACK, "record", "-e", f"cpu-clock,{events}", "--", *command]
                    for events in ("alloc", "alloc,live")}
        paired_overhead(folder, what, [JITSTACK, "record", "--", *command], variants, 15)


BENCHMARKS = [allocation_pairs]
