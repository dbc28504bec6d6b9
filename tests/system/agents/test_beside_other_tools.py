"""Each agent lives beside the other tools that its users load: both get what they came for."""

import json
import shutil
import subprocess

import pytest
import support
from support import case, kept, names, run, samples_of
from support.recorder import record, running


def assert_we_saw_the_work(folder, callee, caller):
    stacks = [names(sample) for sample in samples_of(folder) if callee in names(sample)]
    assert len(stacks) > 20 and sum(caller in stack for stack in stacks) > 0.9 * len(stacks)


def compile_cart(folder, version):
    tools = support.java(version).resolve().parent
    run(tools / "javac", "-d", folder, kept.KEPT / "Cart.java")
    return tools


@pytest.mark.parametrize("version", [case(True, 17), case(False, 25)])
def test_the_flight_recorder(folder, version):
    tools = compile_cart(folder, version)
    done = record(folder, "-F", 999, "--", tools / "java", "-XX:StartFlightRecording=filename=a.jfr,settings=profile",
                  "Cart")
    assert "jitagent:" not in done.stderr
    assert "Cart.main" in run(tools / "jfr", "print", "--events", "jdk.ExecutionSample", folder / "a.jfr").stdout
    assert_we_saw_the_work(folder, "Cart.price", "Cart.main")


def read_until(process, text):
    seen = ""
    while not seen.endswith(text):
        seen += (character := process.stdout.read(1))
        assert character, seen
    return seen


@pytest.mark.parametrize("version", [case(True, 17), case(False, 25)])
def test_a_java_debugger_stops_at_a_breakpoint(folder, version):
    tools = compile_cart(folder, version)
    debugging = "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0"
    with running(support.JITSTACK, "record", "-F", 999, "--", tools / "java", debugging, "Cart", cwd=folder) as recorder:
        port = recorder.stdout.readline().split()[-1]
        with running(tools / "jdb", "-attach", f"127.0.0.1:{port}", stdin=subprocess.PIPE) as debugger:
            read_until(debugger, "main[1]")
            for command, answer in [("stop at Cart:20", "main[1]"), ("cont", "line=20"),
                                    ("clear Cart:20", "Removed"), ("where", "Cart.java:20")]:
                print(command, file=debugger.stdin, flush=True)
                read_until(debugger, answer)
            debugger.communicate("exit\n", timeout=60)
        assert recorder.wait(60) == 0
    assert_we_saw_the_work(folder, "Cart.price", "Cart.main")


INSPECTING = """const session = new (require("inspector").Session)();
session.connect();
session.on("Debugger.paused", ({params}) => console.log("paused in", params.callFrames[0].functionName));
for (const method of ["Debugger.enable", "Profiler.enable", "Profiler.start"]) session.post(method);
(function stopping() { debugger; })();
require("./cart.js");
session.post("HeapProfiler.collectGarbage");
session.post("Profiler.stop", (error, {profile}) => console.log(profile.nodes.map((node) => node.callFrame.functionName)));
"""


@pytest.mark.parametrize("version", [case(True, None), case(False, 22), case(False, 26)])
def test_nodes_inspector_and_cpu_profiler(folder, version):
    shutil.copy(kept.KEPT / "cart.js", folder)
    (folder / "main.js").write_text(INSPECTING)
    done = record(folder, "-F", 999, "--", support.node(version), "--cpu-prof", "--cpu-prof-name=a.json", "main.js")
    assert "paused in stopping" in done.stdout and "checkOut" in done.stdout and "jitagent:" not in done.stderr
    assert "checkOut" in {node["callFrame"]["functionName"] for node in json.loads((folder / "a.json").read_text())["nodes"]}
    assert_we_saw_the_work(folder, "price", "checkOut")


TRACING = """calls = 0
TracePoint.new(:call, :c_call, :line) { |event| calls += 1 if event.event == :call && event.method_id == :price }.enable do
  eval File.read(ARGV[0]).sub("600.times", "20.times")
end
200.times { Cart.new.check_out(1) }
puts calls"""


@pytest.mark.parametrize("version", [case(True, "4.0"), case(False, "3.1"), case(False, "3.4")])
def test_rubys_trace_points(folder, version):
    done = record(folder, "-F", 999, "--", support.ruby(version), "--yjit", "-e", TRACING, kept.KEPT / "cart.rb")
    assert done.stdout.split()[-1] == "2000" and "jitagent:" not in done.stderr
    assert_we_saw_the_work(folder, "Cart#price", "Cart#check_out")
