"""`jitstack record -p` on a Python that has no agent."""

import pytest
import support
from support.cpython import assert_churn_is_right, assert_kinds_of_waits, each_version, program
from support.recorder import cpu_time, judge_part_of_run, record, running, truth_program, wait_for, wait_until_warm

pytestmark = pytest.mark.usefixtures("sampling")


def attached(folder, process, *options):
    wait_for(lambda: cpu_time(process.pid) > 4e8)
    record(folder, *options, "-p", process.pid)
    return support.samples_of(folder, "jitstack.rec")


@pytest.mark.parametrize("version", each_version())
def test_samples_are_exact(folder, version):
    with running(*truth_program("python", folder, support.python(version), seed=7), 1000) as process:
        wait_until_warm(folder, 0)
        samples = attached(folder, process, "-F", 299, "-d", 1.5)
    judge_part_of_run(folder, samples, "--need", 98)


@pytest.mark.parametrize("version", each_version(["3.11"]))
def test_each_wait_has_its_kind(folder, version):
    with running(support.python(version), program("waits"), 1000) as process:
        assert_kinds_of_waits(attached(folder, process, "-e", "off-cpu", "-d", 2), version)


@pytest.mark.parametrize("version", each_version(["3.11"]))
def test_code_at_a_reused_address_has_its_own_name_and_line(folder, version):
    with running(support.python(version), program("churn"), 1000) as process:
        assert_churn_is_right(attached(folder, process, "-F", 299, "-d", 1))
