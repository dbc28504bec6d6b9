"""Every worker of Node's has its own names, however and whenever it starts."""

import subprocess

import pytest
import support
from support import JITSTACK, PROGRAMS, STACK_COPIES, case, names, node, node_agent, run, samples_of, share
from support.recorder import record, running

pytestmark = pytest.mark.usefixtures("sampling")
PROGRAM = PROGRAMS / "node/worker_kinds.js"
KINDS = ["plain", "ownEnv", "ownArguments", "noAddons", "nested"]


def versions(usual):
    return pytest.mark.parametrize("version", [case(version == usual, version) for version in (18, 20, 22, 24, 26)])


def check_each_has_its_own_name(samples, kinds):
    """A worker's thread takes the name of its function just before it calls that."""
    for kind in kinds:
        own = [sample for sample in samples if sample["thread"] == kind]
        assert own and share(own, lambda sample: kind in names(sample)) > 80, kind
    owners = {kind: {sample["tid"] for sample in samples if kind in names(sample)} for kind in kinds}
    assert all(len(threads) == 1 for threads in owners.values()), owners


@versions(20)
def test_workers_of_a_launched_program(folder, version):
    record(folder, "-F", 499, "--", node(version), PROGRAM, *KINDS, stdin=subprocess.DEVNULL)
    check_each_has_its_own_name(samples_of(folder), KINDS)


@versions(26)
def test_a_workers_code_ends_when_it_does(folder, version):
    run(node(version), *node_agent(), PROGRAM, "plain", cwd=folder)
    loads, journal = (support.records_of(next(folder.glob(pattern))) for pattern in ("*.dump", "*.journal"))
    [method] = [record for record in journal if record.get("name") == "plain"]
    assert any(record["kind"] == "handle_move" and int(record["from"], 16) == 0 and record["time"] > method["time"]
               for record in journal)
    first_end = next(record for record in journal if record["kind"] == "unload")
    compiled = [int(load["address"], 16) for load in loads if "plain [worker eval]" in load.get("name", "")]
    assert compiled and all(0 <= address - int(first_end["address"], 16) < first_end["size"] for address in compiled)


@versions(26)
def test_workers_under_stock_perf(folder, version):
    support.record(folder, [node(version), *node_agent(), PROGRAM, *KINDS], *STACK_COPIES)
    check_each_has_its_own_name(samples_of(folder), KINDS)


@versions(24)
def test_workers_that_start_before_during_and_between_attaches(folder, version):
    def start(kind):
        process.stdin.write(f"{kind}\n")
        process.stdin.flush()
        assert process.stdout.readline() == f"{kind}\n"

    with running(node(version), "--inspect-port=0", PROGRAM, stdin=subprocess.PIPE) as process:
        start("staysBefore")
        with running(JITSTACK, "record", "-F", 499, "-o", "first", "-p", process.pid, cwd=folder,
                     stderr=subprocess.PIPE) as recorder:
            assert "recording" in recorder.stderr.readline()
            start("ownEnv")
            start("nested")
            recorder.terminate()
            assert recorder.wait(30) == 0
        start("staysBetween")
        record(folder, "-F", 499, "-d", 0.6, "-o", "second", "-p", process.pid)
    check_each_has_its_own_name(samples_of(folder, "first"), ["staysBefore", "ownEnv", "nested"])
    check_each_has_its_own_name(samples_of(folder, "second"), ["staysBefore", "staysBetween"])


@versions(24)
def test_the_program_sees_no_change_and_workers_may_end_at_any_moment(folder, version):
    (folder / "look.js").write_text("""
        const { Worker, isMainThread, parentPort } = require('worker_threads');
        const look = () => JSON.stringify([process.execArgv.filter((word) => !/^-r$|jitagent/.test(word)),
            process.eventNames(), Object.getOwnPropertyNames(globalThis), process.getActiveResourcesInfo()]);
        if (!isMainThread) return parentPort.postMessage(look());
        (async () => {
            for (let delay = 0; delay < 60; delay += 5) {
                const worker = new Worker('for (;;);', { eval: true, execArgv: [] });
                await new Promise((done) => setTimeout(done, delay));
                await worker.terminate();
            }
            new Worker(__filename, { execArgv: [] }).on('message', (seen) => console.log(seen, process.eventNames()));
        })();
    """)
    alone, with_agent = (run(node(version), *agent, "look.js", cwd=folder) for agent in ([], node_agent()))
    assert (with_agent.stdout, with_agent.stderr) == (alone.stdout, "")
