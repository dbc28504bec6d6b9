"""Options and fixtures for the system tests."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
import support

# Compiling the tests takes longer than running a quick one. This keeps the bytecode, and keeps it out of the source tree.
sys.dont_write_bytecode, sys.pycache_prefix = False, str(support.BUILD / "pycache")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every runtime version, seed and flag")
    parser.addoption("--no-missing", action="store_true", help="fail, rather than skip, when something is missing")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: runs only with --full")


def pytest_collection_modifyitems(config, items):
    left_out = [] if config.getoption("full") else [item for item in items if item.get_closest_marker("full")]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    if call.excinfo and call.excinfo.errisinstance(support.Missing) and not item.config.getoption("no_missing"):
        reason = str(call.excinfo.value)
        call.excinfo = pytest.CallInfo.from_call(lambda: pytest.skip(reason), call.when).excinfo
    yield


@pytest.fixture(scope="session")
def sampling(tmp_path_factory):
    """For tests that run perf record."""
    done = support.record(tmp_path_factory.mktemp("probe"), ["true"], check=False)
    if done.returncode:
        raise support.Missing("perf may not record here: see kernel.perf_event_paranoid in docs/troubleshooting.md")


@pytest.fixture
def folder(tmp_path):
    """An empty folder that is removed afterwards, since recordings are large."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def minijit(sampling, tmp_path_factory):
    return support.build_minijit(tmp_path_factory.mktemp("minijit"))


@pytest.fixture
def recording(folder, minijit):
    """A folder with a plain recording of minijit and its dump."""
    support.record(folder, [minijit, 200, 50, 0.4], rate=2000)
    return folder


@pytest.fixture(scope="session")
def namespaces():
    """The command prefix that runs a program in pid and mount namespaces of its own."""
    prefix = ["unshare", "--map-root-user", "--pid", "--fork", "--mount"]
    if support.run(*prefix, "true", check=False).returncode:
        raise support.Missing("this machine does not allow user namespaces")
    return prefix


@pytest.fixture
def open_folder():
    """A folder that another user can reach, for tests that change their user."""
    if os.geteuid():
        pytest.skip("only root can run a program as another user")
    with tempfile.TemporaryDirectory(prefix="jitstack-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)
