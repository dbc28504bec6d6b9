"""A sample in a resumed async function has the functions that await it, and the labels that they have set."""

import collections
import json
import re
import threading

import pytest
from support import JITSTACK, PROGRAMS, ROOT, case, fastify, jitstack, names, node, run, samples_of, share
from support.recorder import record, running

VERSIONS = (18, 20, 22, 24, 26)
LABELS = ROOT / "packaging/npm/labels.js"


def generated_frames(sample):
    return [frame for frame in sample["frames"] if re.fullmatch(r"f\d+", frame["name"])]


def check_chains(folder):
    truth = json.loads((folder / "truth.json").read_text())
    for name, stack in truth["stacks"].items():
        said = [[caller, int(line)] for caller, line in re.findall(r"at async (f\d+) .*:(\d+):\d+", stack)]
        assert said == truth["callers"][name]

    def has_right_chain(sample):
        running_function, *callers = generated_frames(sample)
        return not running_function.get("async") and all(frame.get("async") for frame in callers) and \
            [[frame["name"], frame["line"]] for frame in callers] == truth["callers"][running_function["name"]]

    working = [sample for sample in samples_of(folder) if "work" in names(sample) and generated_frames(sample)]
    print(f"{share(working, has_right_chain):.1f}% of {len(working)} samples have the right chain")
    assert share(working, has_right_chain) >= 99


@pytest.mark.parametrize("version, seed, sampler", [
    *(case(version in (20, 26), version, version, "perf") for version in VERSIONS), case(True, 22, 1, "timer"),
    *(case(False, version, seed, "perf") for version in VERSIONS for seed in (2, 3))])
def test_random_programs_have_their_chains_of_awaits(sampling, folder, version, seed, sampler):
    record(folder, "--sampler", sampler, "-F", 999, "--", node(version), PROGRAMS / "node/awaits.js", seed, 2)
    check_chains(folder)


def test_a_handlers_total_includes_the_work_after_its_awaits(folder):
    fastify.record(folder, 2, ["/orders", "/users"], "-F", 999)
    rows = [sample for sample in samples_of(folder) if "loadRows" in names(sample)]

    def has_handler(sample):
        return any(frame.get("async") and frame["line"] == fastify.LINES.get(frame["name"]) for frame in sample["frames"])

    assert share(rows, has_handler) > 95
    assert "orders;" in jitstack("convert", "-f", "folded", "--include", "loadRows", cwd=folder).stdout
    assert not any(frame.get("async") for sample in samples_of(folder, "--no-async") for frame in sample["frames"])


WAITING = """
    const { withLabels } = require(process.argv[1]);
    async function inner() {
      await new Promise(setImmediate);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
      for (let i = 0; i < 2000; i++) globalThis.kept = new Array(1000).fill(i);
    }
    async function outer() {
      await withLabels({ step: 'inner \\x1f\\u00e9', count: 7 }, inner);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    (async () => { for (let i = 0; i < 5; i++) await withLabels({ job: 'a', step: 'outer' }, outer); })();
"""


@pytest.mark.parametrize("version", [case(version == 24, version) for version in VERSIONS])
def test_waits_and_allocations_have_async_callers_and_nested_labels(folder, version):
    record(folder, "-e", "wall,alloc", "-F", 2999, "--", node(version), "-e", WAITING, LABELS)
    weights = collections.defaultdict(collections.Counter)
    for sample in samples_of(folder):
        if "inner" in names(sample):
            is_right = "outer" in names(sample) and sample.get("labels") == {"job": "a", "step": "inner  é", "count": "7"}
            weights[sample["event"]][is_right] += sample["weight"]
        elif sample.get("wait") == "idle":
            assert not sample.get("labels")
    assert set(weights) == {"cpu-clock", "off-cpu", "alloc"}
    assert all(counts[True] > 0.9 * counts.total() for counts in weights.values()), weights
    assert weights["alloc"][False] < 0.02 * weights["alloc"].total()


def test_labelled_work_gives_its_result_or_its_error_without_an_agent():
    script = """const { withLabels } = require(process.argv[1]);
        withLabels({ a: 1 }, () => 2).then(console.log);
        withLabels({}, () => { throw 3; }).catch(console.log);"""
    assert sorted(run(node(), "-e", script, LABELS).stdout.split()) == ["2", "3"]


@pytest.mark.parametrize("version", [case(version == 20, version) for version in VERSIONS[1:]])
def test_routes_under_concurrent_load_keep_their_own_labels(folder, version):
    """/orders does twenty times the work of /users."""
    with fastify.service(folder, version=version, labels=LABELS) as service:
        service.load(0.5, "/orders", "/users")
        with running(JITSTACK, "record", "-F", 1999, "-d", 3, "-p", service.process.pid, cwd=folder) as recorder:
            clients = [threading.Thread(target=service.load, args=(4, "/orders", "/users")) for _ in range(4)]
            for client in clients:
                client.start()
            for client in clients:
                client.join()
            assert recorder.wait(60) == 0
    rows = [sample for sample in samples_of(folder) if "loadRows" in names(sample) and sample.get("labels")]
    routes = collections.Counter()
    for sample in rows:
        routes[sample["labels"]["route"]] += sample["weight"]
    wrong = share(rows, lambda sample: sample["labels"]["route"][1:] not in names(sample))
    print(f"{routes['/orders'] / routes['/users']:.1f} to 1, and {wrong:.2f}% of {len(rows)} have another's label")
    assert wrong < 0.5 and routes["/orders"] > 10 * routes["/users"] > 0
