"""`jitstack bt` on the kernel's cores of real runtimes, which had no agent."""

import pytest
from backtrace_support import (VERSIONS, assert_same_frames, backtraces, make_core, managed, thread_in, trouble)
from support import case, names

USUAL_CORES = {(8, "abort"), (25, "segfault"), (24, "abort"), (26, "segfault"), ("3.1", "abort"), ("4.0", "segfault")}


@pytest.mark.parametrize("language, version, cause", [
    case((version, cause) in USUAL_CORES, language, version, cause)
    for language, versions in VERSIONS.items() for version in versions for cause in ("segfault", "abort")])
def test_a_core_has_the_frames_and_lines_of_the_runtimes_own_trace(folder, language, version, cause):
    core, trace = make_core(folder, trouble(folder, language, version, ["--yjit"] * (language == "ruby")), cause)
    threads = backtraces(core)
    thread = thread_in(threads, "trouble_in_c")
    assert_same_frames(managed(thread), trace, version)
    assert names(thread).index("trouble_in_c") < thread["frames"].index(managed(thread)[0])
    assert all(each["end"] == "root" for each in threads)
    assert [each for each in threads if "signal" in each] == threads[:1]
    if cause == "segfault":
        assert thread is threads[0] and thread.get("handled_signal", thread["signal"]) == "SIGSEGV"
        assert thread["fault_address"] == "0x10"
    else:
        assert threads[0]["signal"] == "SIGABRT"
    assert any(name.endswith("idle") for each in threads for name in names(each))
    if language == "ruby":
        assert "fiber" in thread_in(threads, "park")
