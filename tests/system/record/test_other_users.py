"""When root records another user's process, that process gains nothing by its names, paths and files."""

import os
import shlex

import pytest
import support
from support import run
from support.recorder import NOBODY, compile_c, record

SECRET = b"for root's eyes alone"


@pytest.fixture
def home(open_folder, sampling):
    """The other user's folder. Beside it lie root's `secret`, and root's empty folder `vault`."""
    (open_folder / "secret").write_bytes(b"1 1 " + SECRET + b"\n")
    (open_folder / "secret").chmod(0o600)
    (open_folder / "vault").mkdir(0o755)
    (open_folder / "home").mkdir()
    os.chown(open_folder / "home", 65534, 65534)
    compile_c(open_folder, "stranger")
    return open_folder / "home"


def record_stranger(home, state, *how):
    """Returns the recording's files. For a process that is "gone", the recorder is stopped until it has ended."""
    command = shlex.join([*NOBODY, str(home.parent / "stranger"), "0.3" if state == "running" else "0", *map(str, how)])
    script = f"kill -STOP $PPID; {command}; status=$?; kill -CONT $PPID; exit $status" if state == "gone" else command
    done = record(home, "--sampler", "perf", "-o", home.parent / "recording", "--", "sh", "-c", script, timeout=60)
    support.remove_perf_maps([{"pid": int(done.stdout)}])
    return [path for path in (home.parent / "recording").rglob("*") if path.is_file()]


@pytest.mark.parametrize("state", ["running", "gone"])
def test_a_link_does_not_bring_roots_file_into_the_recording(home, state):
    files = record_stranger(home, state, "link", home.parent / "secret")
    assert [path.read_bytes() for path in files if path.suffix == ".dump"] == [b"its own"]
    assert not [path for path in files if SECRET in path.read_bytes()]


@pytest.mark.parametrize("state", ["running", "gone"])
def test_a_program_that_the_user_may_run_but_not_read_is_not_copied(home, state):
    compile_c(home.parent, "stranger", f'-DMARK="{SECRET.decode()}"').chmod(0o711)
    files = record_stranger(home, state, "pipe")
    assert [path for path in files if path.name == "elf"]
    assert not [path for path in files if SECRET in path.read_bytes()]


def test_holes_in_the_users_files_do_not_fill_roots_disk(home):
    files = [path for path in record_stranger(home, "running", "holes") if path.suffix in (".journal", ".map")]
    assert len(files) == 2 and sum(path.stat().st_blocks for path in files) * 512 < 1 << 24


def test_a_link_in_place_of_the_output_folder_is_refused(home):
    run(*NOBODY, "ln", "-s", "../vault", "jitstack.rec", cwd=home)
    done = record(home, "--", "true", check=False)
    assert done.returncode == 1 and "another user's" in done.stderr
    assert not list((home.parent / "vault").iterdir())


def test_swapping_the_output_folder_for_a_link_redirects_nothing(home):
    record(home, "--", *NOBODY, "sh", "-c", "mv jitstack.rec moved && ln -s ../vault jitstack.rec && sleep 0.3")
    assert not list((home.parent / "vault").iterdir())
    assert list(home.glob("moved/**/elf"))
