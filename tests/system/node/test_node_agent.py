"""The V8 agent as a guest, in other hosts, and its files as stock perf reads them."""

import os
import re

import pytest
from support import (PROGRAMS, ROOT, STACK_COPIES, agent, installed, jitstack, names, node, node_agent, perf_lines_of,
                     record, run, samples_of, share, stock_inject)

HOT = """function hot(x) {
  for (let i = 0; i < 1e5; i++) x = (x % 1000003) + i;
  return x;
}
for (const end = Date.now() + 1000; Date.now() < end; ) hot(1);
console.log("done");
"""


@pytest.fixture
def hot(folder):
    (folder / "hot.js").write_text(HOT)
    return [*node_agent(), "hot.js"]


def test_it_links_libc_alone_and_exports_only_its_entry_points():
    assert re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", agent("node")).stdout) == ["libc.so.6"]
    exports = run("nm", "-D", "--defined-only", "--format=just-symbols", agent("node")).stdout.split()
    assert exports == ["jitagent_node_start", "jitagent_v8_install", "napi_register_module_v1"]


def test_its_files_are_valid_even_as_code_moves(folder):
    (folder / "holes.js").write_text("""
        const all = Array.from({ length: 3000 }, (_, i) => new Function(`return ${i}`));
        const kept = all.splice(0).filter((made) => made() % 10 === 0);
        gc(); gc();
        setTimeout(() => { gc(); gc(); console.log(kept.length); });
    """)
    done = run(node(), "--compact-on-every-full-gc", "--expose-gc", *node_agent(), "holes.js", cwd=folder)
    assert done.stdout == "300\n"
    assert len([jitstack("dump", "--check", path) for path in folder.glob("jit-*")]) == 2
    assert "kind=handle_move" in jitstack("dump", next(folder.glob("*.journal"))).stdout


def test_the_host_runs_on_with_one_line(folder, hot):
    done = run(node(), *hot, cwd=folder, env=os.environ | {"JITDUMPDIR": "/proc/none"})
    assert done.stdout == "done\n" and len(done.stderr.splitlines()) == 1


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("flags", [[], ["--no-opt", "--sparkplug"]])
def test_stock_perf_puts_a_hot_loop_on_its_line(folder, hot, flags):
    record(folder, [node(), "--no-turbo-inlining", *flags, *hot], "--all-user")
    stock_inject(folder)
    places = perf_lines_of(folder, "stock.data", r"(?:JS|LazyCompile|Function):[*^]hot .*")
    assert share(places, lambda place: place == "hot.js:2") > 90


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version", [20, 26])
def test_an_unknown_v8_gives_names_and_public_lines(folder, hot, version):
    """A preloaded constant contradicts the layout, as another V8's would."""
    (folder / "other.c").write_text("int v8dbg_SmiShiftSize = 0;\n")
    run("cc", "-shared", "other.c", "-o", "other.so", cwd=folder)
    is_static = "libnode" not in run("ldd", node(version)).stdout
    setting = "JITAGENT_OPTIONS=publicapi" if is_static else f"LD_PRELOAD={folder}/other.so"
    done = record(folder, ["env", setting, node(version), "--no-turbo-inlining", *hot], *STACK_COPIES)
    assert done.stdout == "done\n" and (is_static or re.fullmatch("jitagent: the layout of V8 .* is not known.*\n",
                                                                  done.stderr))
    working = [sample for sample in samples_of(folder) if names(sample)[0] == "hot"]
    assert share(working, lambda sample: sample["frames"][0].get("line") == 2 and sample["end"] == "root") > 80


@pytest.mark.usefixtures("sampling")
def test_a_program_that_embeds_v8(folder):
    home = installed("node24", "include").parent
    run("c++", "-std=c++20", f"-I{home}/include/node", f"-I{ROOT}/include", PROGRAMS / "native/embedder.cc", "-o",
        folder / "embedder",
        next(home.glob("lib/libnode.so.*")), f"-Wl,-rpath,{home}/lib", f"-L{home}/lib")
    record(folder, [folder / "embedder", agent("node")], *STACK_COPIES)
    working = [sample for sample in samples_of(folder) if names(sample)[0] == "embedded"]
    assert share(working, lambda sample: sample["frames"][0]["file"] == "embedded.js" and "main" in names(sample)) > 99
    done = run(folder / "embedder", agent("node"), cwd=folder, env=os.environ | {"JITAGENT_OPTIONS": "trampolines"})
    assert done.stderr.count("jitagent:") == 1 and "trampolines" in done.stderr


@pytest.mark.usefixtures("sampling")
@pytest.mark.parametrize("version", [20, 26])
def test_code_from_before_the_agent_is_replayed(folder, version):
    (folder / "late.js").write_text(f"""
        require({str(PROGRAMS / "node/webassembly.js")!r});
        function Asm() {{ "use asm"; function one() {{ return 1; }} return one; }}
        globalThis.kept = Asm();
        {HOT}
        require({agent("node")!r});
        function after() {{ for (const end = Date.now() + 500; Date.now() < end; ) hot(1); }}
        after();
    """)
    record(folder, [node(version), "late.js"], *STACK_COPIES)
    later = [sample for sample in samples_of(folder) if "after" in names(sample)]
    assert share(later, lambda sample: names(sample)[:2] == ["hot", "after"] and sample["end"] == "root") > 80
