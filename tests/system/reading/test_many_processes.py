"""A recording may have more processes than jitstack may have open files."""

import shutil
import sys

import support
from support import JITSTACK, names, run, samples_of
from support.recorder import record
from support.synthetic import CODE, Dump, Recording

FIRST_PID, PROCESSES = 4000001, 200
FEW_FILES = ["prlimit", "--nofile=64:64"]


def assert_converts_with_few_files(folder):
    assert run(*FEW_FILES, JITSTACK, "convert", "-f", "jsonl", cwd=folder).stdout == run(
        JITSTACK, "convert", "-f", "jsonl", cwd=folder).stdout


def test_each_process_has_its_own_dump_and_program(folder):
    run("cc", "-g", "-shared", "-nostdlib", "-x", "c", "-o", "lib.so", "-", input="void work(void) {}", cwd=folder)
    work = int(run("nm", "-P", "lib.so", cwd=folder).stdout.split("work T ")[1].split()[0], 16)
    recording, pids = Recording(), range(FIRST_PID, FIRST_PID + PROCESSES)
    for pid in pids:
        Dump(pid).load(2, 0x10000, f"code{pid}").write(folder)
        recording.map(1, pid, str(shutil.copy(folder / "lib.so", folder / f"{pid}.so"))).map(1, pid, start=CODE + 0x10000)
    for pid in pids:
        recording.sample(5, pid, work, 0x10004)
    assert [names(sample) for sample in samples_of(recording.write(folder))] == [["work", f"code{pid}"] for pid in pids]
    assert_converts_with_few_files(folder)


def test_rubys_forks(sampling, folder):
    script = "def work = 300_000.times {}; 80.times { Process.wait(fork { work; exit!(0) }) }"
    record(folder, "-F", 999, "--", support.ruby(), "-e", script, prefix=FEW_FILES)
    assert len({sample["pid"] for sample in samples_of(folder) if "Object#work" in names(sample)}) > 64
    assert_converts_with_few_files(folder)


def test_a_live_agent_costs_the_recorder_two_descriptors(sampling, folder):
    script = """def work = (10_000.times {} while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < 0.04)
        reader, writer = IO.pipe
        60.times { fork { writer.close; sleep 0.3; work; reader.read; exit!(0) }; sleep 0.02 }
        writer.close
        Process.waitall"""
    record(folder, "-F", 999, "--", support.ruby(), "-e", script, prefix=["prlimit", "--nofile=200:200"])
    assert len({sample["pid"] for sample in samples_of(folder) if "Object#work" in names(sample)}) == 60


def test_the_recorder_copies_the_files_of_processes_that_all_live_at_once(sampling, folder):
    script = """if True:
        import mmap, os, time
        memory = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC, flags=mmap.MAP_PRIVATE)
        for _ in range(100):
            if not os.fork():
                with open(f"jit-{os.getpid()}.dump", "w+") as dump, open(f"/tmp/perf-{os.getpid()}.map", "w") as perf_map:
                    print("dump", file=dump, flush=True)
                    print("1000 10 code", file=perf_map)
                    marker = mmap.mmap(dump.fileno(), 1, prot=mmap.PROT_READ | mmap.PROT_EXEC, flags=mmap.MAP_PRIVATE)
                time.sleep(1)
                os._exit(0)
        for _ in range(100):
            os.wait()"""
    record(folder, "--", "env", "-u", "JITAGENT_PYTHON", sys.executable, "-c", script, prefix=FEW_FILES)
    pids = [path.stem.removeprefix("jit-") for path in folder.glob("jit-*.dump")]
    support.remove_perf_maps([{"pid": pid} for pid in pids])
    copies = [[(folder / "jitstack.rec" / name).read_text() for name in (f"jit-{pid}.dump", f"perf-{pid}.map")]
              for pid in pids]
    assert copies == [["dump\n", "1000 10 code\n"]] * 100
