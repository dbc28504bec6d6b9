"""What is released, used as its users would: the tarball, a clone, the packages, and a fresh Debian.

These build the committed tree from the start, several times over, so they run only with --full."""

import json
import os
import re
import shutil

import pytest
import support
from support import ROOT, run
from support.backtraces import make_core, runtime_of, thread_in, trouble
from support.recorder import truth_program

pytestmark = [pytest.mark.full, pytest.mark.xdist_group("release")]
JOBS = f"-j{os.cpu_count()}"
AN_HOUR = 3600


def clone_into(folder):
    run("git", "clone", "-q", f"file://{ROOT}", folder)
    return folder


def shell(folder, script):
    return run("sh", "-ec", script, cwd=folder, timeout=AN_HOUR)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = clone_into(tmp_path_factory.mktemp("release") / "checkout")
    shell(folder, "autoreconf -i && mkdir build && cd build && ../configure && make dist")
    yield folder
    shutil.rmtree(folder)


def package(checkout, kind):
    shell(checkout, f"scripts/package {kind}")
    return checkout / "build-packages"


def test_distcheck(checkout):
    assert "ready for distribution" in shell(checkout / "build", f"make {JOBS} distcheck").stdout


@pytest.mark.parametrize("origin, libdir", [("tarball", "lib/x86_64-linux-gnu"), ("clone", "lib")])
def test_an_installed_and_moved_tree_needs_no_build_tree(folder, checkout, origin, libdir):
    source = folder / "source"
    if origin == "tarball":
        source.mkdir()
        run("tar", "-C", source, "--strip-components=1", "-xf", next(checkout.glob("build/jitstack-*.tar.gz")))
    else:
        shell(clone_into(source), "autoreconf -i")
    shell(source, f"./configure --prefix={folder}/prefix --libdir={folder}/prefix/{libdir} && make {JOBS} install")
    shutil.rmtree(source)
    program = (folder / "prefix").rename(folder / "moved") / "bin/jitstack"

    def jitstack(place, *arguments):
        return [json.loads(line) for line in run(program, *arguments, "-f", "jsonl", cwd=place).stdout.splitlines()]

    for language in ("java", "js", "ruby", "python"):
        place = folder / language
        place.mkdir()
        run(program, "record", "--", *truth_program(language, place), 2, cwd=place)
        support.judge_truth(place / "truth", jitstack(place, "convert"))
    for language in ("java", "js", "ruby"):
        place = folder / language
        core, _ = make_core(place, trouble(place, language))
        assert "trouble_in_c" in support.names(thread_in(jitstack(place, "bt", core), "save"))
        debugger = ["gdb", "-batch", "-nx", "-x", run(program, "path", "gdb").stdout.strip()]
        assert re.search(r"serve .*at \S*[Tt]rouble\.", run(*debugger, "-ex", "bt", runtime_of(language), core).stdout)


def assert_writes_a_dump(folder, *command, **options):
    assert not run(*command, cwd=folder, **options).stderr
    dump, = folder.glob("jit-*.dump")
    assert support.jitstack("dump", "--check", dump).stdout.endswith("departures=0\n")


def test_the_portable_agents_need_no_newer_glibc_than_2_17(folder, checkout):
    run("tar", "-C", folder, "--strip-components=1", "-xf", next(package(checkout, "agents").glob("*agents-*.tar.gz")))
    for name in ("libjitagent.so", "jitagent.node", "jitagent.so", "jitagent.python.so"):
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-p", folder / name).stdout))) <= 17
    assert_writes_a_dump(folder, support.java(), f"-agentpath:{folder}/libjitagent.so", "--describe-module", "java.sql")


def test_the_npm_package(folder, checkout):
    run("npm", "install", "--offline", "--prefix", folder, next(package(checkout, "npm").glob("*.tgz")))
    assert_writes_a_dump(folder, support.node(), "-r", "jitstack-agent", "-e", "1")
    script = "require('jitstack-agent/labels').withLabels({ a: 1 }, () => 7).then(console.log)"
    assert run(support.node(), "-e", script, cwd=folder).stdout == "7\n"


def test_the_gem(folder, checkout):
    variables = os.environ | {"GEM_HOME": str(folder / "gems")}
    run(support.ruby(), "-S", "gem", "install", "--local", next(package(checkout, "gem").glob("*.gem")), env=variables)
    assert_writes_a_dump(folder, support.ruby(), "-rjitagent", "-e", "1", env=variables)


@pytest.fixture
def in_fresh_debian(folder):
    """Runs a script in FOLDER/root, which is a new, minimal Debian 12. Its mounts end with the script."""
    if os.geteuid() or not shutil.which("debootstrap"):
        raise support.Missing("a fresh Debian needs root and debootstrap")
    run("debootstrap", "--variant=minbase", "bookworm", folder / "root", timeout=AN_HOUR)
    enter = ('for each in proc sys dev; do mount --rbind /$each root/$each; done; '
             'exec chroot root env -i HOME=/root PATH=/usr/bin:/usr/sbin DEBIAN_FRONTEND=noninteractive sh -ec "$1"')
    return lambda script: run("unshare", "--mount", "sh", "-ec", enter, "-", script, cwd=folder, timeout=AN_HOUR).stdout


def test_the_debian_packages_profile_each_runtime_in_a_fresh_debian(folder, checkout, in_fresh_debian):
    shutil.copytree(package(checkout, "deb"), folder / "root/packages")
    run(support.java().resolve().with_name("javac"), "-d", folder / "root/shop", ROOT / "examples/Shop.java")
    in_fresh_debian("""apt-get update -qq; apt-get install -y -qq /packages/*.deb default-jre-headless nodejs ruby python3
        cd /shop; java -agentpath:libjitagent.so -version; ls jit-*.dump""")
    for command, line in (("java Shop", r"Shop\.java:\d+"), ("node busy.js", "busy.js:1"), ("ruby busy.rb", "busy.rb:1"),
                          ("python3 busy.py", "busy.py:1")):
        said = in_fresh_debian(f"""cd /shop; echo 'for (let i = 0; i < 1e9; i++);' >busy.js
            echo '20_000_000.times {{ }}' >busy.rb; echo 'for i in range(20_000_000): pass' >busy.py
            jitstack record -- {command}; jitstack report""")
        assert re.search(line, said), said


def test_the_readmes_two_commands_in_a_fresh_debian(folder, in_fresh_debian):
    clone_into(folder / "root/jitstack")
    in_fresh_debian("cd /jitstack; scripts/demo")
    assert "Shop.main" in (folder / "root/jitstack/flamegraph.svg").read_text()
    print(re.search(r"\d+ passed.*", in_fresh_debian("cd /jitstack; scripts/test"))[0])
