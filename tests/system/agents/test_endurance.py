"""In a program that keeps compiling and unloading code, an agent's memory stays flat and its size cap holds."""

import re
import time
from collections import namedtuple
from pathlib import Path

import pytest
from support import case, jitstack
from support.hosts import Hosts, complaints, run_round, written

MEGABYTE = 1 << 20
Reading = namedtuple("Reading", "seconds written heap resident bare_resident")


def resident(process):
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def heap(folder):
    return int.from_bytes((folder / "heap").read_bytes(), "little")


def run_to_the_cap(host, bare, folder, cap, seconds):
    """Returns the readings before the cap. A long run is paced to meet it near its end, and has a twin with no agent."""
    readings, start = [], time.monotonic()
    while (now := time.monotonic() - start) < seconds or not complaints(folder):
        checksum = run_round(host, 20)
        assert not seconds or run_round(bare, 20) == checksum
        assert written(folder) <= cap and len(readings) < 20000
        if not complaints(folder):
            readings.append(Reading(round(now), written(folder), heap(folder), resident(host), resident(bare)))
        time.sleep(seconds / 1000 if complaints(folder) else max(0, 0.97 * seconds * written(folder) / cap - now))
    return readings


def is_flat(later, earlier):
    return max(later) <= 1.1 * max(earlier) + 4096


@pytest.mark.parametrize("runtime, megabytes, seconds", [
    case(True, "jvm", 4, 0), case(True, "node", 5, 0), case(True, "ruby", 5, 0),
    case(False, "jvm", 80, 600), case(False, "node", 80, 600), case(False, "ruby", 80, 600)])
def test_memory_is_flat_and_the_cap_holds(folder, runtime, megabytes, seconds):
    hosts, run, cap = Hosts(folder), folder / "run", megabytes * MEGABYTE
    # YJIT's collector leaves a few pages behind each time, and YJIT stops for good when it has none.
    flags = ["--yjit-exec-mem-size=8"] if runtime == "ruby" and seconds else []
    with hosts.start(runtime, run, *flags, fault="none 0", options=f"maxsize={cap}") as host, \
            hosts.start(runtime, folder / "bare", *flags, with_agent=False) as bare:
        readings = run_to_the_cap(host, bare, run, cap, seconds)
        size = written(run)
        run_round(host, 20)
        assert written(run) == size > 0.9 * cap
        assert ["reached the cap" in line for line in complaints(run)] == [True]
        assert [jitstack("dump", "--check", path).stderr for path in run.glob("out/*")] == ["", ""]
        jitstack("ctl", host.pid, "stop")
        heaps, stopped = [reading.heap for reading in readings], heap(run)
    print(f"{20 * len(readings)} copies, heap at most {max(heaps)}", *readings[::len(readings) // 8 + 1], readings[-1],
          sep="\n")
    half = len(readings) // 2
    # Code that takes the place of unloaded code is recorded like the first.
    assert readings[-1].written - readings[half].written > (readings[half].written - readings[0].written) / 3
    # Only a long run fills the JVM agent's cache of methods, which stopping empties.
    assert is_flat(heaps[half:] if seconds or runtime != "jvm" else [stopped], heaps[:half])
    if seconds:
        extra = [reading.resident - reading.bare_resident for reading in readings]
        assert max(extra[half:]) - max(extra[:half]) < 8 * MEGABYTE
