"""The journal's stacks share their frames, however deep they are."""

import pytest
from support import case, names, ruby, samples_of, share
from support.recorder import record

pytestmark = pytest.mark.usefixtures("sampling")
SPIN = """def spin
            deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + ARGV[0].to_i
            1000.times { nil } while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < deadline
          end
          def down(depth) = depth.zero? ? spin : further(depth - 1)
          def further(depth) = down(depth - 1)
       """


def test_a_stack_that_was_seen_before_takes_a_few_bytes(folder):
    record(folder, "--keep-stacks", "-F", 999, "--", ruby(), "--disable-gems", "-e", SPIN + "down(100)", 1)
    samples = [sample for sample in samples_of(folder) if "Object#spin" in names(sample)]
    assert share(samples, lambda sample: names(sample).count("Object#further") == 50) > 99
    assert sum(path.stat().st_size for path in folder.glob("jitstack.rec/*.journal")) < 40 * len(samples) + 8000


@pytest.mark.parametrize("version, jit, sampler", [
    case((version, jit, sampler) in (("3.1", "--disable-yjit", "timer"), ("4.0", "--yjit", "perf")), version, jit, sampler)
    for version in ("3.1", "3.4", "4.0") for jit in ("--disable-yjit", "--yjit") for sampler in ("perf", "timer")])
def test_a_recursion_5000_deep_is_whole(folder, version, jit, sampler):
    record(folder, "-F", 49, "--sampler", sampler, "--", ruby(version), jit, "--disable-gems", "-e", SPIN + "down(5000)", 4)
    samples = [sample for sample in samples_of(folder) if "Object#spin" in names(sample)]
    assert share(samples, lambda sample: names(sample).count("Object#further") == 2500 and sample["end"] == "root") >= 95
