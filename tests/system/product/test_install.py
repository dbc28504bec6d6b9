"""Configuring and installing, and what is installed: the libraries, the man pages and completion."""

import os
import re
import shutil
import subprocess

import pytest
import support
from support import BUILD, ROOT, java, run
from support.backtraces import make_core, trouble
from support.recorder import wait_for

# They share one installation.
pytestmark = pytest.mark.xdist_group("install")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed with DESTDIR, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    run("make", "-C", BUILD, "install", f"DESTDIR={folder}/stage")
    yield next(folder.glob("stage/**/bin/jitstack")).parents[1].rename(folder / "moved")
    shutil.rmtree(folder)


def build_example(folder, prefix, name, library):
    variables = os.environ | {"PKG_CONFIG_LIBDIR": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--define-prefix", "--cflags", "--libs", library, env=variables).stdout.split()
    run("cc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", folder / name, ROOT / f"examples/{name}.c", *flags,
        f"-Wl,-rpath,{prefix}/lib")
    return folder / name


def test_an_installed_tree_finds_its_own_files(folder, prefix):
    for name, file in (("jvm", "libjitagent.so"), ("node", "jitstack/jitagent.node"), ("ruby", "jitstack/jitagent.so"),
                       ("python", "jitstack/jitagent.python.so"),
                       ("gdb", "jitstack/jitstack-gdb.py"), ("lldb", "jitstack/jitstack_lldb.py")):
        assert run(prefix / "bin/jitstack", "path", name).stdout == f"{prefix}/lib/{file}\n"
    run(java(), "-agentpath:libjitagent.so", "-version", cwd=folder, env=os.environ | {"LD_LIBRARY_PATH": f"{prefix}/lib"})
    assert list(folder.glob("jit-*.dump"))
    said = run("gdb", "-batch", "-nx", "-x", prefix / "lib/jitstack/jitstack-gdb.py", "-ex", "info frame-filter").stdout
    assert "jitstack" in said


def test_uninstalling_leaves_no_file(folder):
    for target in ("install", "uninstall"):
        run("make", "-C", BUILD, target, f"DESTDIR={folder}")
    assert list(folder.glob("**/bin")) and not [path for path in folder.glob("**/*") if not path.is_dir()]


def test_each_library_exports_its_header_and_the_writer_needs_libc_alone(prefix):
    for library, header in (("libjitstack", "reader.h"), ("libjitstack-writer", "writer.h")):
        exported = re.findall(r" T (\w+)@@(?!JITSTACK_PRIVATE)", run("nm", "-D", prefix / f"lib/{library}.so.0").stdout)
        assert set(exported) == set(re.findall(r"(jitstack_\w+)\(", (prefix / "include/jitstack" / header).read_text()))
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", prefix / "lib/libjitstack-writer.so.0").stdout)
    assert set(needed) <= {"libc.so.6", "ld-linux-x86-64.so.2"}


def test_the_tiny_jit_gets_true_stacks_here_and_in_stock_perf(folder, prefix, sampling):
    tiny_jit = build_example(folder, prefix, "tiny_jit", "jitstack-writer")
    support.record(folder, [tiny_jit], "--call-graph", "dwarf,8192", rate=4000)
    assert support.jitstack("dump", "--check", next(folder.glob("jit-*.dump"))).returncode == 0
    stacks = [[(frame["name"], frame.get("line"), frame["kind"]) for frame in sample["frames"]]
              for sample in support.samples_of(folder) if "count" in support.names(sample)]
    at_count = [stack[[name for name, _, _ in stack].index("count"):] for stack in stacks]
    assert len(stacks) > 100 and all(stack[1][0] == "main" and stack[0][1] in (6, 7, 8) for stack in at_count)
    assert support.share(stacks, lambda stack: stack[:2] == [("spin", 2, "inlined"), ("count", 7, "compiled")]) > 80
    support.perf(folder, "inject", "--jit", "-i", "perf.data", "-o", "injected.data")
    said = support.perf(folder, "script", "-i", "injected.data", "--no-inline", "-F", "ip,sym").stdout
    assert len(re.findall(r" count\n\s+\w+ main\n", said)) >= 0.9 * len(stacks)


def test_the_writer_refuses_wrong_descriptions_and_follows_moves(folder, prefix, sampling):
    run("cc", "-O2", f"-I{prefix}/include", support.PROGRAMS / "native/writer_user.c", f"-L{prefix}/lib",
        "-ljitstack-writer", f"-Wl,-rpath,{prefix}/lib", "-o", folder / "writer_user")
    support.jitstack("record", "-F", 2000, "--", folder / "writer_user", cwd=folder)
    leaves = [frame for sample in support.samples_of(folder) for frame in sample["frames"] if frame["runtime"] == "jit"]
    assert {(frame["name"], frame.get("tier")) for frame in leaves} == {("moving", "baseline"), ("[unknown]", None)}
    assert len({int(frame["address"], 16) // 64 for frame in leaves if frame["name"] == "moving"}) == 2


def test_the_analysis_program_reads_a_profile_and_a_core(folder, prefix):
    program = build_example(folder, prefix, "hottest_line", "jitstack")
    run(prefix / "bin/jitstack", "record", "-F", 999, "--", build_example(folder, prefix, "tiny_jit", "jitstack-writer"),
        cwd=folder)
    samples = support.samples_of(folder)
    spinning = sum("spin" in support.names(sample) for sample in samples)
    assert run(program, folder / "jitstack.rec").stdout == f"spin at lib.tiny:2 has {spinning} of {len(samples)} stacks\n"
    core, _ = make_core(folder, trouble(folder, "ruby"))
    assert re.match(r"Object#save at \S+/trouble.rb:9 has 1 of \d+ stacks", run(program, "--core", core).stdout)
    for arguments in (["nothing"], ["--core", program]):
        done = run(program, *arguments, check=False)
        assert done.returncode == 1 and str(arguments[-1]) in done.stderr


def commands():
    return re.findall(r"(?m)^  (\w+)  ", support.jitstack("--help").stdout)


def options_of(command):
    return set(re.findall(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", support.jitstack(command, "--help").stdout))


def test_each_command_has_a_man_page_with_its_options(prefix):
    def shown(name):
        done = run("groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rLL=200n", prefix / f"share/man/man1/{name}.1")
        assert not done.stderr
        return done.stdout

    overview = shown("jitstack")
    assert len(commands()) >= 12
    for command in commands():
        page = shown(f"jitstack-{command}")
        assert re.search(rf"(?m)^ +{command}\b", overview) and "SYNOPSIS" in page and "EXAMPLES" in page
        assert all(re.search(rf"(?m)^ +(-\w, )?{option}\b", page) for option in options_of(command)), page


COMPLETIONS = [("re", {"record", "report"}), ("record --sam", {"--sampler"}), ("record --sampler t", {"timer"}),
               ("convert -f s", {"svg", "script", "speedscope"}), ("path l", {"lldb"}),
               ("ctl 1 st", {"start", "stop", "status"})]


def test_bash_completes_commands_options_and_values(prefix):
    script = f'''source {prefix}/share/bash-completion/completions/jitstack
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _jitstack "$1" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}"'''
    for line, wanted in [*COMPLETIONS, ("bt --", options_of("bt"))]:
        assert set(run("bash", "-c", script, "-", prefix / "bin/jitstack", *line.split()).stdout.split()) == wanted


def test_zsh_completes_the_same(folder, prefix):
    """A real interactive zsh, on a terminal, which prints each choice that it is given."""
    if not shutil.which("zsh"):
        raise support.Missing("zsh is not installed")
    (folder / ".zshrc").write_text(f'''fpath=({prefix}/share/zsh/site-functions $fpath); path=({prefix}/bin $path)
        autoload compinit; compinit -u -D
        compadd() {{ local -a found; [[ $* == *-[DOA]\\ * ]] || builtin compadd -O found "$@"
                    print -l -- $found >>{folder}/choices; builtin compadd "$@" }}
        done-with-line() {{ print END >>{folder}/choices; BUFFER= }}; zle -N done-with-line; bindkey ^G done-with-line
        unsetopt list_ambiguous auto_list; print READY\n''')
    terminal, inner = os.openpty()
    with subprocess.Popen(["zsh", "-i"], stdin=inner, stdout=inner, stderr=inner, start_new_session=True,
                          env=os.environ | {"ZDOTDIR": str(folder), "TERM": "xterm"}) as shell:
        try:
            said = b""
            while b"\x1b[?2004h" not in said:
                said += os.read(terminal, 4096)
            os.write(terminal, "".join(f"jitstack {line}\t\x07" for line, _ in COMPLETIONS).encode())
            choices = folder / "choices"
            wait_for(lambda: choices.exists() and choices.read_text().count("END") == len(COMPLETIONS))
        finally:
            shell.kill()
            os.close(terminal)
            os.close(inner)
    assert [set(part.split()) for part in choices.read_text().split("END")[:-1]] == [wanted for _, wanted in COMPLETIONS]


def test_a_missing_library_is_named_with_its_packages(folder):
    done = run(ROOT / "configure", cwd=folder, env=os.environ | {"PKG_CONFIG_LIBDIR": str(folder)}, check=False)
    assert done.returncode and "libelf-dev (Debian" in done.stderr and "elfutils-libelf-devel (Fedora" in done.stderr


def test_the_agents_configure_with_no_library_and_no_jdk(folder):
    done = run(ROOT / "configure", "--disable-converter", "--without-jdk", cwd=folder,
               env=os.environ | {"PKG_CONFIG_LIBDIR": str(folder)})
    plan = run("make", "-n", "-k", cwd=folder, check=False).stdout
    assert "the JVM agent is left out" in done.stderr and "cmocka" not in done.stderr
    assert "agent/v8/agent.c" in plan and "agent/jvm/" not in plan and "convert/" not in plan
