"""Jitstack.with_labels gives the samples of every event the labels of their own work, and never another's."""

import os

import pytest
from support import JITSTACK, PROGRAMS, ROOT, case, names, rails, ruby, run, samples_of, share
from support.recorder import record

GEM = ROOT / "packaging/gem/lib"
PROGRAM = ["--disable-gems", "-I", GEM, PROGRAMS / "ruby/labelled.rb"]
WANTED = {"none": {}, "outer": {"route": "/café", "tenant": "7"}, "nested": {"route": "/café", "tenant": "8", "empty": ""},
          "in_fiber": {"job": "mail"}, "in_child": {"job": "forking"}, "waiting": {"job": "waiting"}}


def test_without_the_hook_the_block_just_runs():
    assert run(ruby(), *PROGRAM).stdout == "done"


@pytest.mark.parametrize("version, jit, sampler", [
    case((version, jit, sampler) in (("3.1", "--disable-yjit", "timer"), ("4.0", "--yjit", "perf")), version, jit, sampler)
    for version in ("3.1", "3.2", "3.3", "3.4", "4.0") for jit in ("--disable-yjit", "--yjit", "--zjit")
    for sampler in ("perf", "timer") if (version, jit) != ("3.2", "--yjit") and (jit != "--zjit" or version == "4.0")])
def test_labels_follow_nesting_fibers_exceptions_and_forks(sampling, folder, version, jit, sampler):
    record(folder, "-e", "wall,alloc", "-F", 499, "--sampler", sampler, "--", ruby(version), jit, *PROGRAM)
    samples, verdicts = samples_of(folder), []
    for method, labels in WANTED.items():
        own = [sample for sample in samples if f"Object#{method}" in names(sample)]
        events = {"off-cpu"} if method == "waiting" else {"cpu-clock", "alloc"}
        assert events <= {sample["event"] for sample in own if sample.get("labels", {}) == labels}, method
        verdicts += [sample.get("labels", {}) == labels for sample in own]
    assert share(verdicts, bool) > 99.5


def test_routes_under_concurrent_load_get_their_own_time(sampling, folder):
    variables = os.environ | {"LABELS": "1", "RUBYLIB": str(GEM)}
    with rails.service(folder, JITSTACK, "record", "-F", 499, "--", env=variables) as service:
        rails.load(service.port, ["/slow", "/slower"] * 15, seconds=0, clients=4)
    samples = samples_of(folder)
    working = {path: [sample for sample in samples if f"OrdersController#{path[1:]}" in names(sample)]
               for path in ("/slow", "/slower")}
    for path, own in working.items():
        assert share(own, lambda sample: sample.get("labels") == {"path": path}) > 99.5
    time = {path: sum(sample["weight"] for sample in samples if sample.get("labels") == {"path": path}
                      and "Order#checksum" in names(sample)) for path in working}
    print(f"ratio {time['/slower'] / time['/slow']:.2f} of 3, from {sum(map(len, working.values()))} samples")
    assert time["/slower"] / time["/slow"] == pytest.approx(3, rel=0.1)
