"""The standalone tarball, in a root that has nothing but glibc 2.17 and a JDK: no shell, and none of our libraries.

It builds the committed tree from the start, so it runs only with --full."""

import json
import os
import re
import shutil

import pytest
import support
from support import ROOT, RUNTIMES, run
from support.profile_servers import serving
from support.recorder import cpu_time, running, truth_program, wait_for

pytestmark = [pytest.mark.full, pytest.mark.xdist_group("release")]
JDK = 21  # conda-forge builds it for glibc 2.17
OLD_GLIBC = RUNTIMES / "glibc-2.17-x86_64/x86_64-conda-linux-gnu/sysroot"  # scripts/package installs it
PROGRAM = "/opt/some place/bin/jitstack"
NOBODY = 65534
# The mounts end with the command.
ENTER = """root=$1 jdk=$2 user=$3; shift 3
    for each in proc sys dev; do mount --rbind /$each "$root/$each"; done
    mount --bind -o ro "$jdk" "$root/jdk"
    unshare=$(command -v unshare)
    exec env -i PATH=/jdk/lib/jvm/bin "$unshare" --root "$root" --wd /tmp --setuid "$user" --setgid "$user" "$@" """


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    if os.geteuid():
        raise support.Missing("a root of its own needs root")
    checkout = tmp_path_factory.mktemp("standalone") / "checkout"
    run("git", "clone", "-q", f"file://{ROOT}", checkout)
    run("scripts/package", "standalone", cwd=checkout, timeout=3600)
    yield next(checkout.glob("build-packages/jitstack-*.tar.gz"))
    shutil.rmtree(checkout)


@pytest.fixture
def root(folder, tarball):
    root = folder / "root"
    for name in ("proc", "sys", "dev", "tmp", "jdk", "opt/some place"):
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    shutil.copytree(OLD_GLIBC / "lib64", root / "lib64", symlinks=True)
    run("tar", "-C", root / "opt/some place", "--strip-components=1", "-xf", tarball)
    return root


def inside(root, *command, user=0):
    jdk = support.installed(f"jdk{JDK}", "lib/jvm").parents[1]
    return ["unshare", "--mount", "sh", "-ec", ENTER, "-", root, jdk, user, *command]


def truth_folder(root):
    return root / root.parent.relative_to("/") / "truth"


def truth_command(root):
    """The program knows its own path, so it has the same one inside."""
    flags = f"-O2 --sysroot={OLD_GLIBC} -B{OLD_GLIBC}/usr/lib64 -include sys/syscall.h '-Dgettid()=(int)syscall(SYS_gettid)'"
    arguments = support.build_truth("java", root.parent / "truth", support.java(JDK), flags=flags)
    shutil.copytree(root.parent / "truth", truth_folder(root)).chmod(0o777)
    return ["java", *arguments]


def samples_in(root):
    lines = run(*inside(root, PROGRAM, "convert", "-f", "jsonl")).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("user", [0, NOBODY])
def test_it_profiles_a_java_program(root, user):
    run(*inside(root, PROGRAM, "record", "--", *truth_command(root), 3, user=user))
    support.judge_truth(truth_folder(root), samples_in(root))


@pytest.mark.parametrize("language", ["js", "ruby", "python"])
def test_it_profiles_the_other_runtimes_on_this_system(folder, root, language):
    program = root / PROGRAM.lstrip("/")
    run(program, "record", "--", *truth_program(language, folder), 3, cwd=folder)
    lines = run(program, "convert", "-f", "jsonl", cwd=folder).stdout.splitlines()
    support.judge_truth(folder / "truth", [json.loads(line) for line in lines])


def test_it_attaches_and_pushes(root):
    with serving("pyroscope") as server, running(*inside(root, *truth_command(root), 300)) as java:
        wait_for(lambda: cpu_time(java.pid) > 10 ** 9)
        beside_it = "env", "-i", "nsenter", "--target", java.pid, "--mount", "--root", "--wd"
        said = run(*beside_it, PROGRAM, "record", "-p", java.pid, "-d", 3, "--push", server.url).stderr
    assert any("truth_main" in name for profile in server.profiles for stack in profile.stacks for name, _ in stack), said


def test_the_recorded_command_does_not_get_our_libraries(root):
    (root / "tmp/Show.java").write_text("""class Show { public static void main(String[] none) throws Exception {
        System.out.println(System.getenv());
        java.nio.file.Files.copy(java.nio.file.Path.of("/proc/self/maps"), System.out); } }""")
    shown = run(*inside(root, PROGRAM, "record", "--", "java", "Show.java")).stdout
    assert "libc-2.17.so" in shown and "libjitagent.so" in shown and "libexec" not in shown


def test_every_library_has_its_licence_and_source(root):
    top = root / "opt/some place"
    sources = dict(re.findall(r"(?m)^(\S+) +(\S+=\S+)$", (top / "third-party/README").read_text()))
    assert {"libc6", "libbinutils", "libcurl4"} <= sources.keys() and sources["libc6"].startswith("glibc=")
    assert all((top / f"third-party/{package}.copyright").stat().st_size for package in sources)
    assert (top / "third-party/common-licenses/LGPL-2.1").exists()
