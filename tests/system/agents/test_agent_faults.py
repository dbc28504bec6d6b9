"""Whatever fails around an agent, its host runs on with the same results, and what was written is whole."""

import itertools
import os
import shutil
import subprocess

import pytest
from support import PROGRAMS, ROOT, case, jitstack, node, node_agent, run, samples_of
from support.file_layout import FramedFile
from support.hosts import RUNTIMES, Hosts, complaints, run_round, written
from support.recorder import running

COPIES = 6


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    return Hosts(tmp_path_factory.mktemp("hosts"))


def checksum_of(hosts, runtime, folder, **options):
    with hosts.start(runtime, folder, **options) as host:
        return run_round(host, COPIES)


def assert_whole(folder):
    """Returns the number of records."""
    paths = [path for path in folder.glob("out/*") if path.stat().st_size]
    return sum(len(FramedFile(path.read_bytes()).records) for path in paths)


def run_with_fault(hosts, runtime, folder, fault, expected):
    """False if the agent never came to that call."""
    place = folder / fault.replace(" ", "-")
    assert checksum_of(hosts, runtime, place, fault=fault) == expected, fault
    assert len(complaints(place)) <= 1, fault
    assert_whole(place)
    shutil.rmtree(place / "out", ignore_errors=True)
    return "fault\n" in (place / "errors").read_text()


@pytest.mark.parametrize("runtime, stride", [case(stride > 1 or runtime == "ruby", runtime, stride)
                                             for runtime, stride in [*itertools.product(RUNTIMES, [1]), ("jvm", 5),
                                                                     ("node", 3)]])
def test_each_allocation_fails_in_turn(hosts, folder, runtime, stride):
    expected = checksum_of(hosts, runtime, folder, with_agent=False)
    faults = len(list(itertools.takewhile(lambda n: run_with_fault(hosts, runtime, folder, f"allocation {n}", expected),
                                          itertools.count(0, stride))))
    print(f"{faults} places")
    assert faults >= 3


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_failed_and_short_writes(hosts, folder, runtime):
    expected = checksum_of(hosts, runtime, folder, fault="dribble 0")
    assert not complaints(folder) and assert_whole(folder) > 50
    for number in (0, 1, 40):
        assert run_with_fault(hosts, runtime, folder, f"write {number}", expected)
        said = complaints(folder / f"write-{number}")
        # Ruby's hook may have been in a signal handler, and end before it comes to say so.
        assert (said or runtime == "ruby") and all("No space left" in line for line in said)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_deleted_folder_stops_the_agent_until_it_is_started_again(hosts, folder, runtime):
    with hosts.start(runtime, folder) as host:
        expected = run_round(host, COPIES)
        shutil.rmtree(folder / "out")
        assert [run_round(host, COPIES) for _ in range(2)] == [expected] * 2
        assert ["No such file" in line for line in complaints(folder)] == [True]
        assert not [fd for fd in os.scandir(f"/proc/{host.pid}/fd") if "/out/" in os.readlink(fd)]
        jitstack("ctl", host.pid, "start")
        assert run_round(host, COPIES) == expected
    assert written(folder) and assert_whole(folder) > 20


CLOSING = {
    "node": ["-e", """const fs = require("fs");
        for (const fd of fs.readdirSync("/proc/self/fd").map(Number))
          try {
            if (!/jit-|socket/.test(fs.readlinkSync(`/proc/self/fd/${fd}`)) || fd < 3) continue;
            fs.closeSync(fd);
            fs.openSync(`own-${fd}`, "w");
          } catch {}
        for (let i = 0; i < 50; i++) new Function(`return ${i}`)();"""],
    "ruby": ["-e", """own = Dir.children("/proc/self/fd").map(&:to_i).filter_map do |fd|
          next unless fd > 2 && (File.readlink("/proc/self/fd/#{fd}") rescue "") =~ /jit-|socket/
          IO.for_fd(fd).close
          File.open("own-#{fd}", "w")
        end
        def work(x) = x + 1
        100_000.times { work(_1) }
        own.each(&:close)"""],
}


@pytest.mark.parametrize("runtime", CLOSING)
def test_descriptors_that_the_host_closes_and_reuses_are_left_alone(hosts, folder, runtime):
    done = run(*hosts.command(runtime)[:-1], *CLOSING[runtime], cwd=folder)
    assert [path.stat().st_size for path in folder.glob("own-*")] == [0] * 3
    assert "jitagent: " not in done.stderr


def test_a_message_to_a_pipe_with_no_reader_raises_no_signal(folder):
    reader, writer = os.pipe()
    os.close(reader)
    script = "process.on('SIGPIPE', () => process.exit(3)); require(process.argv[1]); setTimeout(() => {}, 50)"
    done = run(node(), "-e", script, node_agent()[1], cwd=folder, env=os.environ | {"JITAGENT_OPTIONS": "unknown"},
               capture_output=False, stderr=writer, check=False)
    os.close(writer)
    assert done.returncode == 0 and list(folder.glob("*.dump"))


def test_the_core_under_the_thread_sanitizer_with_forks_in_mid_write(folder):
    common = [ROOT / f"common/{name}.c" for name in ("base/buffer", "base/clock", "base/hash", "control/message",
                                                     "jit/eh_frame", "jit/records")]
    core = [path for path in ROOT.glob("agent/core/**/*.c") if path.parent.name != "side_stacks"]
    run("cc", "-g1", "-fsanitize=thread", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/include", "-o", folder / "host",
        PROGRAMS / "native/busy_host.c", *core, *common)
    variables = os.environ | {"JITAGENT_OPTIONS": "dir=out", "TSAN_OPTIONS": "halt_on_error=1"}
    # The sanitizer's runtime does not know the address layouts of newer kernels.
    with running("setarch", "-R", folder / "host", cwd=folder, env=variables, stdin=subprocess.PIPE) as host:
        children = [run_round(host, "") for _ in range(20)]
        for _ in range(3):
            jitstack("ctl", host.pid, "stop")
            jitstack("record", "--keep-stacks", "--sampler", "timer", "-F", 1000, "-d", 0.2, "-p", host.pid, cwd=folder)
            run_round(host, "")
            jitstack("ctl", host.pid, "start")
            children += [run_round(host, "") for _ in range(10)]
        host.stdin.close()
        assert host.wait(60) == 0
    assert assert_whole(folder) > 100
    assert all(len(FramedFile((folder / f"out/jit-{child}.dump").read_bytes()).records) == 2 for child in children)
    assert len(FramedFile(next(folder.glob("jitstack.rec/*.dump")).read_bytes()).records) > 2
    assert all(sample["pid"] == host.pid for sample in samples_of(folder))
