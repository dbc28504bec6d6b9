"""Configuring and installing."""

import os

from support import BUILD, ROOT, java, run


def test_an_installed_tree_finds_its_own_agent(folder):
    run("make", "-C", BUILD, "install", f"DESTDIR={folder}")
    program = next(folder.glob("**/bin/jitstack"))
    library = program.parents[1] / "lib"
    assert run(program, "path", "jvm").stdout == f"{library}/libjitagent.so\n"
    run(java(), "-agentpath:libjitagent.so", "-version", cwd=folder, env=os.environ | {"LD_LIBRARY_PATH": str(library)})
    assert list(folder.glob("jit-*.dump"))


def test_a_missing_library_is_named_with_its_packages(folder):
    done = run(ROOT / "configure", cwd=folder, env=os.environ | {"PKG_CONFIG_LIBDIR": str(folder)}, check=False)
    assert done.returncode and "libelf-dev (Debian" in done.stderr and "elfutils-libelf-devel (Fedora" in done.stderr


def test_without_a_jdk_the_agent_is_left_out(folder):
    assert "the JVM agent is left out" in run(ROOT / "configure", "--without-jdk", cwd=folder).stderr
    assert "#lib_LTLIBRARIES = libjitagent.la" in (folder / "Makefile").read_text()
