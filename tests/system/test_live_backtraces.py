"""`jitstack bt -p` on running processes."""

import pytest
import support
from backtrace_support import VERSIONS, backtraces, runtime_of
from recorder_support import running, truth_program, wait_until_warm
from support import case


def judge_live(folder, command, count, warm_up=0.5):
    with running(*command, 600, cwd=folder) as process:
        wait_until_warm(folder, warm_up)
        threads = [thread for _ in range(count) for thread in backtraces("-p", process.pid)]
    support.judge_truth(folder / "truth", threads, "--need", 97)


@pytest.mark.parametrize("language, version, flags, count", [
    *(case(False, language, version, [], 200) for language, versions in VERSIONS.items() for version in versions),
    *(case(False, "ruby", version, ["--yjit"], 200) for version in VERSIONS["ruby"]),
    ("java", 17, [], 50), ("js", 24, [], 50), ("ruby", "4.0", ["--yjit"], 50)])
def test_truth(folder, language, version, flags, count):
    runtime, *arguments = truth_program(language, folder, runtime_of(language, version))
    judge_live(folder, [runtime, *flags, *arguments], count)
