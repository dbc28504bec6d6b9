"""A recorder that keeps the last stretch and pushes can run for ever. JITSTACK_SOAK_SECONDS says how long this tries it."""

import contextlib
import datetime
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
import support
from support import JITSTACK, PROGRAMS, names, samples_of, share
from support.profile_servers import pusher_of, serving
from support.profiles import document
from support.recorder import running

SECONDS = float(os.environ.get("JITSTACK_SOAK_SECONDS", 120))
KEPT = SECONDS / 12
MEGABYTE = 1 << 20


def memory(pid):
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def disk(folder):
    size = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with contextlib.suppress(FileNotFoundError):  # its part has been deleted meanwhile
                size += os.lstat(f"{parent}/{name}").st_blocks * 512
    return size


def watch(folder, recorder, pusher, seconds):
    """The largest of each figure."""
    readings, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        readings.append({"recorder": memory(recorder), "pusher": memory(pusher), "disk": disk(folder / "jitstack.rec")})
        time.sleep(KEPT / 20)
    return {key: max(reading[key] for reading in readings) for key in readings[0]}


def is_exact(sample):
    """It has the function that was made just before it, at its line, on a whole stack."""
    made = sample["frames"][names(sample).index("tick") - 1]
    tenth = made["name"].removeprefix("made_")
    return (tenth.isdigit() and 0 <= sample["time"] // 10**8 - int(tenth) < 30 and made["file"] == f"made_{tenth}.js"
            and made["line"] in (1, 2) and sample["end"] == "root")


def exactness(folder):
    calling = [sample for sample in samples_of(folder)
               if any(frame["name"] == "tick" and frame.get("line") == 12 for frame in sample["frames"][1:])]
    return share(calling, is_exact)


def plant_and_find_spike(folder, recorder):
    print(file=recorder.stdin, flush=True)
    start = int(recorder.stdout.readline()) / 1000
    time.sleep(3)
    ends = (datetime.datetime.fromtimestamp(start + seconds, datetime.UTC).isoformat() for seconds in (0, 2))
    report = document("report", "--time", "..".join(ends), cwd=folder)
    return report["lines"][0]["name"], 100 * report["lines"][0]["samples"] / report["samples"]


@pytest.mark.full
def test_memory_and_disk_stay_flat_the_stacks_exact_and_a_spike_is_found_by_its_time(folder, sampling):
    with serving("pyroscope") as server, running(
            JITSTACK, "record", "--last", KEPT, "--push", server.url, "--", support.node(), PROGRAMS / "node/restless.js",
            cwd=folder, stdin=subprocess.PIPE, env=os.environ | {"no_proxy": "*"}) as recorder:
        time.sleep(KEPT)
        first = exactness(folder)
        pusher = pusher_of(recorder.pid)
        figures = [watch(folder, recorder.pid, pusher, (SECONDS - KEPT) / 4) for _ in range(4)]
        last, (function, percent) = exactness(folder), plant_and_find_spike(folder, recorder)
        recorder.stdin.close()
        assert recorder.wait(60) == 0
    print(f"exact: {first:.1f}%, then {last:.1f}%; {function} has {percent:.0f}% of the spike", *figures, sep="\n")
    assert min(first, last) > 97 and function == "spike"
    assert len(server.requests) >= SECONDS // 10
    assert not {key for key, early in figures[0].items() if figures[-1][key] > 1.15 * early + 2 * MEGABYTE}
