"""The V8 agent lists the code that exists by itself, with no walk over the heap, and misses nothing."""

import os
import re
import subprocess

import pytest
from support import PROGRAMS, agent, case, names, node, records_of, run, samples_of, share
from support.recorder import record, running


def versions(*usual):
    return pytest.mark.parametrize("version", [case(version in usual, version) for version in (18, 20, 22, 24, 26)])


@versions(20, 24, 26)
def test_it_finds_what_v8_itself_lists(folder, version):
    """Under the option publicapi, V8 does the listing. Only V8's leaves out the padding after a builtin."""
    def listed(options):
        run(node(version), "--no-opt", "--max-lazy", "--no-wasm-tier-up", "--no-flush-bytecode", "late.js", cwd=folder,
            env=os.environ | {"JITAGENT_OPTIONS": options})
        dump, journal = (records_of(next((folder / options[-4:]).glob(pattern))) for pattern in ("*.dump", "*.journal"))
        return ({load["name"]: load["size"] for load in dump if load["kind"] == "load"},
                {(method["name"], method["file"]) for method in journal if method["kind"] == "method"})

    (folder / "late.js").write_text(f"""
        const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0,
                       7, 5, 1, 1, 102, 0, 0, 10, 4, 1, 2, 0, 11];
        globalThis.wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)));
        wasm.exports.f();
        globalThis.pattern = /fo+/;
        for (let i = 0; i < 10; i++) pattern.test("foo");
        globalThis.kept = new (class Point {{ x = 1; get double() {{ return 2 * this.x; }} }})();
        kept.double;
        require({agent("node")!r});
    """)
    own_code, own_methods = listed("dir=ours")
    v8_code, v8_methods = listed("publicapi,dir=v8_s")
    plain = {name for name in v8_code if re.match(r"(Builtin|BytecodeHandler|RegExp):|\w+:wasm-function", name)}
    assert len(plain) > 1000 and plain <= set(own_code) and any("wasm-function" in name for name in plain)
    assert own_code["Builtin:Abort"] > v8_code["Builtin:Abort"]
    assert len(v8_methods) > 100 and {method for method in v8_methods if method[1]} <= own_methods


@pytest.mark.usefixtures("sampling")
@versions(24)
@pytest.mark.parametrize("flags", [[], case(False, ["--interpreted-frames-native-stack"])])
def test_a_listing_in_slices_keeps_up_with_a_collector_that_moves_code(folder, version, flags):
    def command(word):
        process.stdin.write(f"{word}\n")
        process.stdin.flush()

    flags = [*flags, "--inspect-port=0", "--expose-gc", "--compact-on-every-full-gc", "--no-flush-bytecode", "--sparkplug"]
    with running(node(version), *flags, PROGRAMS / "node/crowded_heap.js", 10000, 0, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        command("churn")
        command("call")
        record(folder, "--keep-stacks", "-F", 999, "-d", 1.5, "-p", process.pid)
    journal = records_of(next(folder.glob("jitstack.rec/**/*.journal*")))
    assert {f"f{number}" for number in range(10000)} <= {record.get("name") for record in journal}
    called = [sample for sample in samples_of(folder) if "callSome" in names(sample)[1:]]
    assert len(called) > 5 and share(called, lambda sample: "[unknown]" not in names(sample)) > 98
