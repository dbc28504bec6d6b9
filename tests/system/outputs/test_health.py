"""The health summary names the largest real defect, and a remedy that works."""


import pytest
import support
from support import LARGEST_COPIES, STACK_COPIES, convert, jitstack, share
from support.recorder import cpu_time, running, wait_for

pytestmark = pytest.mark.usefixtures("sampling")
WORK = "import time\nwhile time.process_time() < 0.4: sum(i * i for i in range(10000))\n"
DEEP = """
function work() { let h = 0; for (let i = 0; i < 5e6; i++) h += i % 7; return h; }
function down(depth) { return depth ? down(depth - 1) + 1 : work(); }
while (process.cpuUsage().user < 6e5) down(3000);
"""


def defect_and_remedy(folder, *input):
    lines = dict(line.split(": ", 2)[1:] for line in convert(folder, *input)[1].splitlines() if line.count(": ") > 1)
    return lines.get("its largest defect", ""), lines["to improve it most"]


def test_python_without_its_frames_is_told_how_to_get_them(folder):
    (folder / "work.py").write_text(WORK)
    # The shell's stripped frames must not take the blame.
    command = ["bash", "-c", 'for ((i = 0; i < 20000; i++)); do :; done; "$0" work.py; :',
               support.installed("python3.13", "bin/python3")]
    support.record(folder, command, *STACK_COPIES)
    defect, remedy = defect_and_remedy(folder, "perf.data")
    assert "lack the frames" in defect and "Python's frames: use `jitstack record`" in remedy
    jitstack("record", "--", *command, cwd=folder)
    assert "Python" not in defect_and_remedy(folder)[1]


def test_ruby_without_its_agent_is_told_to_use_the_recorder(folder):
    command = [support.ruby(), "--disable-gems", "-e", "i = 0; i += 1 while Process.times.utime < 0.4"]
    support.record(folder, command, *STACK_COPIES)
    assert "Ruby's frames: use `jitstack record`" in defect_and_remedy(folder, "perf.data")[1]
    support.record(folder, [command[0], "-r", support.agent("ruby"), *command[1:]], *STACK_COPIES)
    defect, remedy = defect_and_remedy(folder, "perf.data")
    assert "approximate" in defect and "`jitstack record`" in remedy
    jitstack("record", "--", *command, cwd=folder)
    assert "`jitstack record`" not in defect_and_remedy(folder)[1]


def test_stacks_that_no_copy_holds_are_the_defect(folder):
    support.record(folder, [support.node(), *support.node_agent(), "-e", DEEP], *LARGEST_COPIES, rate=199)
    assert share(convert(folder)[0], lambda sample: sample["end"] == "truncated") > 50
    defect, remedy = defect_and_remedy(folder)
    assert "are truncated" in defect and "`jitstack record`" in remedy
    jitstack("record", "--", support.node(), "-e", DEEP, cwd=folder)
    assert share(convert(folder)[0], lambda sample: sample["end"] == "root") > 50


def test_code_from_before_an_attach_is_the_cause_of_approximate_lines(folder):
    command = [*support.compile_java(folder, support.java(), "Hot"), "-Xbatch", "Hot"]
    with running(*command, 60) as jvm:
        wait_for(lambda: cpu_time(jvm.pid) > 8e8)
        jitstack("record", "-d", 1, "-F", 499, "-p", jvm.pid, cwd=folder)
    defect, remedy = defect_and_remedy(folder)
    assert "approximate lines" in defect and "`jitstack record -- COMMAND`" in remedy
    jitstack("record", "--", *command, 1, cwd=folder)
    assert "before the agent" not in defect_and_remedy(folder)[0]


def test_a_program_that_mostly_waited_is_told_to_record_its_waits(folder):
    jitstack("record", "--", "sleep", 1.2, cwd=folder)
    assert "`jitstack record -e wall`" in convert(folder)[1]
