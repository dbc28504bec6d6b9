"""Has jitstack and its peers profile the same programs with a known call graph, and judges each tool's stacks.

A peer is given the flags that it needs, and its spelling of names and files is forgiven. Samples with none of the
program's functions are left out for every tool, since some peers do not say which thread or time a sample is of."""

import json
import re
import sys

import support
from measuring import show
from support import run
from support.recorder import truth_program

sys.path.insert(0, str(support.TESTS / "truth"))

import score  # noqa: E402

SECONDS, RATE = 4, 499
PROGRAM_FUNCTION = re.compile(r"truth_(main|hop|\d+_\d+)")


def frame(text, file=None, line=None):
    found = PROGRAM_FUNCTION.search(text)
    return {"name": found[0] if found else text, "file": file, "line": line}


def by_jitstack(folder, command):
    support.jitstack("record", "-F", RATE, "--", *command, cwd=folder)
    return [sample["frames"] for sample in support.samples_of(folder)]


def by_perf(folder, command):
    """Through a perf map and frame pointers, which give no lines."""
    support.record(folder, command, rate=RATE)
    samples = support.perf_script_samples(folder, "perf.data")
    support.remove_perf_maps([json.loads((folder / "truth/window.json").read_text())])
    return [[frame(each["name"]) for each in sample["frames"]] for sample in samples]


def by_flight_recorder(folder, command):
    java, *arguments = command
    run(java, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "-XX:FlightRecorderOptions:stackdepth=256",
        "-XX:StartFlightRecording:settings=profile,filename=flight.jfr", *arguments, cwd=folder)
    printed = run(java.resolve().with_name("jfr"), "print", "--json", "--events", "jdk.ExecutionSample",
                  "--stack-depth", 256, "flight.jfr", cwd=folder).stdout
    return [[frame(each["method"]["name"], each["method"]["type"]["name"] + ".java", each["lineNumber"])
             for each in event["values"]["stackTrace"]["frames"]] for event in json.loads(printed)["recording"]["events"]]


def by_cpu_prof(folder, command):
    node, *arguments = command
    run(node, "--cpu-prof", "--cpu-prof-name=node.cpuprofile", *arguments, cwd=folder)
    profile = json.loads((folder / "node.cpuprofile").read_text())
    calls = {each["id"]: each["callFrame"] for each in profile["nodes"]}
    callers = {child: each["id"] for each in profile["nodes"] for child in each.get("children", [])}

    def stack(place):
        call = calls[place]
        own = frame(call["functionName"], call["url"], call["lineNumber"] + 1)
        return [own, *stack(callers[place])] if place in callers else [own]

    return [stack(place) for place in profile["samples"]]


def read_collapsed(path, pattern):
    """`pattern` finds a frame's name, file and line."""
    stacks = []
    for line in path.read_text().splitlines():
        text, count = line.rsplit(" ", 1)
        places = [re.fullmatch(pattern, each) for each in reversed(text.split(";"))]
        stacks += [[frame(place[1], place[2], int(place[3] or 0)) for place in places if place]] * int(count)
    return stacks


def by_rbspy(folder, command):
    run(support.installed("rbspy", "bin/rbspy"), "record", "--silent", "--no-drop-root", "--rate", RATE,
        "--format", "collapsed", "--file", "rbspy.txt", "--raw-file", "rbspy.raw", "--", *command, cwd=folder)
    return read_collapsed(folder / "rbspy.txt", r"(.*) - (.*?)(?::(\d+))?")


def by_py_spy(folder, command, *options):
    """It may take its child's end for a failure, after it has written the profile."""
    (folder / "py-spy.txt").unlink(missing_ok=True)
    run(support.installed("py-spy", "bin/py-spy"), "record", "--rate", RATE, *options, "--format", "raw",
        "--output", "py-spy.txt", "--", *command, cwd=folder, check=False)
    return read_collapsed(folder / "py-spy.txt", r"(.*) \((.*?)(?::(\d+))?\)")


def show_verdict(what, graph, stacks, has_lines):
    paths = [path for frames in stacks if (path := score.truth_frames({"frames": frames}))]
    levels = [score.judge(graph, path)[0] for path in paths]
    names, lines, exact = (support.share(levels, lambda level: level >= least) for least in (1, 2, 3))
    leaf = support.share(paths, lambda path: not graph[path[-1][0]]["calls"])
    show(what, f"{exact:.1f}% exact" if has_lines else "no lines",
         f"names {names:.1f}%, {f'lines {lines:.1f}%, ' * has_lines}ends in a leaf {leaf:.1f}%, of {len(paths)}")


def compare_tools(folder, what, language, runtime, flags, peers):
    """Each of `peers` is its name, its way of profiling, and the flags that it needs."""
    _, *arguments = truth_program(language, folder, runtime)
    graph = json.loads((folder / "truth/graph.json").read_text())
    for name, profile, own_flags in [("jitstack record", by_jitstack, []), *peers]:
        stacks = profile(folder, [runtime, *flags, *own_flags, *arguments, SECONDS])
        show_verdict(f"{what}, {name}", graph, stacks, profile is not by_perf)


def java_accuracy(folder):
    perf_flags = ["-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    compare_tools(folder, "JDK 17", "java", support.java(), [],
                  [("Flight Recorder", by_flight_recorder, []), ("perf with a perf map", by_perf, perf_flags)])


def node_accuracy(folder):
    perf_flags = ["--perf-basic-prof", "--interpreted-frames-native-stack"]
    compare_tools(folder, "Node 20", "js", support.node(20), [],
                  [("--cpu-prof", by_cpu_prof, []), ("perf with a perf map", by_perf, perf_flags)])


def ruby_accuracy(folder):
    compare_tools(folder, "Ruby 3.4 with YJIT", "ruby", support.ruby("3.4"), ["--yjit"],
                  [("perf with a perf map", by_perf, ["--yjit-perf"]), ("rbspy", by_rbspy, [])])


def python_accuracy(folder):
    compare_tools(folder, "Python 3.11", "python", support.python(), [],
                  [("py-spy", by_py_spy, []), ("py-spy --native", lambda *job: by_py_spy(*job, "--native"), [])])


BENCHMARKS = (java_accuracy, node_accuracy, ruby_accuracy, python_accuracy)
