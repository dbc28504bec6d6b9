"""Every program starts under the recorder as it does alone, with its agent wherever that can be loaded."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import support
from support import PRELOAD, PROGRAMS, case, java, names, node, ruby, run, samples_of
from support.differential import agents_in, same_alone_and_recorded
from support.recorder import NOBODY, compile_c, copy_of_build, record, running, wait_for


def samples_in(folder, function):
    return sum(function in names(sample) for sample in samples_of(folder))


def each_runtime():
    """A script that prints 1 with each of the three."""
    return f"{node()} -p 1; {ruby()} -e 'p 1'; {java()} -Xint -version 2>&1 | grep -c Runtime"


def needed(program, package):
    if not shutil.which(program):
        raise support.Missing(f"{program} is not installed: install {package}")
    return program


@pytest.mark.parametrize("version, option, place", [
    case((version, option, place) in ((20, "permission", "variable"), (24, "permission", "argument"),
                                      (24, "addons", "file"), (26, "addons", "argument")), version, option, place)
    for version in (18, 20, 22, 24, 26) for option in ("permission", "addons") for place in ("argument", "variable", "file")
    if version > 18 or (option == "addons" and place != "file")])
def test_a_restricted_node_keeps_its_restrictions_and_has_its_frames(folder, version, option, place):
    script = PROGRAMS / "node/restricted.js"
    permission = ["--permission" if version > 22 else "--experimental-permission", f"--allow-fs-read={script}"]
    flags = ["--no-warnings", *(permission if option == "permission" else ["--no-addons"])]
    (folder / "env").write_text(f'NODE_OPTIONS="{" ".join(flags)}"\n')
    arguments = {"argument": flags, "variable": [], "file": [f"--env-file={folder}/env"]}[place]
    variables = os.environ | ({"NODE_OPTIONS": " ".join(flags)} if place == "variable" else {})
    alone, warnings = same_alone_and_recorded(folder, node(version), *arguments, script, env=variables)
    assert "addon ERR_DLOPEN_DISABLED" in alone.stdout
    assert ("read ERR_ACCESS_DENIED" in alone.stdout) == (option == "permission")
    assert samples_in(folder, "spin") > 10 and (option == "permission" or samples_in(folder, "work") > 10)
    assert place == "file" or re.match(rf"process \d+ \(node\): {flags[1]} forbids addons", warnings[0])


@pytest.mark.parametrize("version", [case(version == 24, version) for version in (20, 22, 24, 26)])
def test_node_builds_a_snapshot_and_starts_from_it(folder, version):
    (folder / "app.js").write_text("require('v8').startupSnapshot.setDeserializeMainFunction(() => console.log('ran'))")
    blob = f"{node(version)} --snapshot-blob app.blob"
    alone, [warning] = same_alone_and_recorded(folder, "sh", "-c", f"{blob} --build-snapshot ../app.js && {blob}",
                                               env=os.environ | {"NODE_NO_WARNINGS": "1"})
    assert alone.stdout == "ran\n" and "--build-snapshot" in warning and agents_in(folder) == 1


def hot_jar(folder, version):
    tools = java(version).resolve().parent
    run(tools / "javac", "-encoding", "UTF-8", "-d", folder, PROGRAMS / "java/Hot.java")
    run(tools / "jar", "cfe", "hot.jar", "Hot", "Hot.class", cwd=folder)
    return folder / "hot.jar"


AT_EXIT = "-XX:ArchiveClassesAtExit=hot.jsa"
ARCHIVING = {
    "argument": (17, [AT_EXIT], {}),
    "argfile": (17, ["@../options"], {}),
    "options file": (17, ["-XX:VMOptionsFile=../options"], {}),
    "JDK_JAVA_OPTIONS": (17, [], {"JDK_JAVA_OPTIONS": AT_EXIT}),
    "JAVA_TOOL_OPTIONS": (17, [], {"JAVA_TOOL_OPTIONS": AT_EXIT}),
    "_JAVA_OPTIONS": (17, [], {"_JAVA_OPTIONS": AT_EXIT}),
    "automatic": (21, ["-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=hot.jsa"], {}),
}


@pytest.mark.parametrize("version, way", [
    case((version, way) in ((17, "argfile"), (25, "automatic")), version, way)
    for version in (17, 21, 25) for way, (since, _, _) in ARCHIVING.items() if version >= since])
def test_a_jvm_writes_a_valid_archive_and_has_its_frames(folder, version, way):
    _, options, variables = ARCHIVING[way]
    jar = hot_jar(folder, version)
    (folder / "options").write_text(AT_EXIT)
    alone, [warning] = same_alone_and_recorded(folder, java(version), "-Xlog:disable", *options, "-jar", jar, 0.3,
                                               env=os.environ | variables)
    assert alone.stdout == "done\n" and re.match(r"process \d+ \(java\): .* because of -XX:", warning)
    assert samples_in(folder, "Hot.loop") > 10
    loads = run(java(version), "-Xshare:on", "-XX:SharedArchiveFile=hot.jsa", "-Xlog:class+load", "-jar", jar, 0,
                cwd=folder / "work").stdout
    assert "Hot source: shared objects file" in loads


@pytest.mark.full
@pytest.mark.parametrize("version", [8, 11, 17, 21, 25])
def test_a_jvm_dumps_its_own_classes(folder, version):
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:SharedArchiveFile=base.jsa"]
    done = record(folder, "--", java(version), *options, "-Xshare:dump")
    assert re.search(r"process \d+ \(java\): it has no agent.* -Xshare:dump", done.stderr)
    run(java(version), *options, "-Xshare:on", "-version", cwd=folder)


@pytest.mark.full
def test_a_jvm_writes_a_cache_for_starting_ahead_of_time(folder):
    jar = hot_jar(folder, 25)
    record(folder, "--", java(25), "-XX:AOTCacheOutput=hot.aot", "-jar", jar, 0.3)
    assert samples_in(folder, "Hot.loop") > 10
    same_alone_and_recorded(folder, java(25), "-XX:AOTMode=on", f"-XX:AOTCache={folder}/hot.aot", "-jar", jar, 0.3)
    assert samples_in(folder, "Hot.loop") > 10


@pytest.mark.full
def test_an_image_that_has_the_option_built_in_writes_its_archive(folder):
    image, jar = folder / "image", hot_jar(folder, 17)
    run(java().resolve().parent / "jlink", "--add-modules", "java.base", f"--add-options= {AT_EXIT}", "--output", image)
    run(image / "bin/java", "-XX:ArchiveClassesAtExit=", "-Xshare:dump", check=False, cwd=folder)
    _, [warning] = same_alone_and_recorded(folder, image / "bin/java", "-Xlog:disable", "-jar", jar, 0.3)
    assert "the options in its image" in warning and (folder / "work/hot.jsa").exists()


@pytest.mark.parametrize("is_linked, options", [(False, []), (True, [AT_EXIT, "-Xlog:disable"])])
def test_a_program_that_embeds_a_jvm_gets_the_agent(folder, is_linked, options):
    home = java().resolve().parents[1]
    libjvm = home / "lib/server/libjvm.so"
    linking = ["-DLINKED", "-Wl,-z,now,--no-as-needed", libjvm, f"-Wl,-rpath,{libjvm.parent}"] if is_linked else []
    embedder = compile_c(folder, "jvm_embedder", f"-I{home}/include", f"-I{home}/include/linux", *linking)
    class_path = f"-Djava.class.path={hot_jar(folder, 17)}"
    alone, _ = same_alone_and_recorded(folder, embedder, libjvm, "Hot", 0.3, class_path, *options)
    assert alone.stdout == "done\n" and samples_in(folder, "Hot.loop") > 10


@pytest.mark.parametrize("version, option", [
    case((version, option) == ("4.0", "--disable=all"), version, option)
    for version in ("3.1", "3.2", "3.3", "3.4", "4.0") for option in ("--disable=all", "--disable=rubyopt", "-w")])
def test_ruby_gets_its_hook_whatever_it_has_disabled(folder, version, option):
    script = "def spin = 5_000_000.times {}; spin; p ENV['RUBYOPT'], $LOADED_FEATURES, $LOAD_PATH"
    same_alone_and_recorded(folder, ruby(version), option, "-e", script)
    assert samples_in(folder, "Object#spin") > 10


@pytest.mark.full
def test_jruby_is_a_jvm(folder):
    alone, _ = same_alone_and_recorded(folder, needed("jruby", "jruby"), "-e", "p RUBY_ENGINE")
    assert alone.stdout == '"jruby"\n' and samples_in(folder, "org.jruby.Main.main") > 10


def test_32_bit_programs_start_in_silence_and_are_named_once(folder):
    loader = Path("/lib32/ld-linux.so.2")
    if not loader.exists():
        raise support.Missing("there is no 32-bit loader: install libc6-i386")
    run("cc", "-m32", "-nostdlib", "-pie", "-fPIE", f"-Wl,--dynamic-linker={loader}", "-o", folder / "narrow", "-xc", "-",
        input='void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(7)); }')
    (folder / "wrapped").write_text(f"#! {folder}/narrow -x\n")
    (folder / "wrapped").chmod(0o755)
    alone, [warning] = same_alone_and_recorded(folder, folder / "narrow")
    assert alone.returncode == 7 and re.match(r"process \d+ \(narrow\): .* not a 64-bit program", warning)
    _, [warning] = same_alone_and_recorded(folder, "sh", "-c", "for i in $(seq 100); do narrow; env wrapped; done",
                                           env=os.environ | {"PATH": f"{os.environ['PATH']}:{folder}"})
    assert "(narrow) and 199 more: " in warning


@pytest.fixture
def private_build(open_folder):
    (open_folder / "private").mkdir(mode=0o700)
    return copy_of_build(open_folder / "private")


def test_a_user_who_cannot_read_the_agents_runs_without_them(open_folder, private_build):
    script = f"cd /; {' '.join(NOBODY)} sh -c \"$0\"; node -p 2"
    alone, [warning] = same_alone_and_recorded(open_folder, "sh", "-c", script, each_runtime(), program=private_build)
    assert alone.stdout == "1\n1\n1\n2\n" and agents_in(open_folder) == 1
    assert re.match(rf"process \d+ \(sh\): .* its user cannot read {open_folder}/private/", warning)


def test_each_way_of_starting_a_program_leaves_out_what_it_cannot_read(open_folder, private_build):
    starter = compile_c(open_folder, "starter")
    alone, [warning] = same_alone_and_recorded(open_folder, starter, 65534, "/bin/echo", program=private_build)
    assert len(alone.stdout.split()) == 13 and "no-such-program: " in alone.stderr and "and 12 more" in warning


def test_each_way_of_starting_a_program_passes_the_library_on(folder):
    (folder / "check").write_text(f"#!/bin/sh\ngrep -q {PRELOAD.name} /proc/$$/maps && echo $1\n")
    (folder / "check").chmod(0o755)
    assert len(record(folder, compile_c(folder, "starter"), os.getuid(), folder / "check").stdout.split()) == 13


def test_an_unreadable_agent_is_named(open_folder):
    program = copy_of_build(open_folder)
    for name in ("jvm", "node", "ruby"):
        (open_folder / "lib" / Path(support.agent(name)).name).chmod(0o700)
    _, warnings = same_alone_and_recorded(open_folder, *NOBODY, "sh", "-c", each_runtime(), program=program)
    named = [re.match(r"process \d+ \((\w+)\): .*Permission denied", text)[1] for text in warnings]
    assert named == ["node", "ruby", "java"]


def test_a_set_user_id_program_is_named(open_folder):
    program = Path(shutil.copy(shutil.which("id"), open_folder))
    os.chown(program, 65534, 65534)
    program.chmod(0o4755)
    _, [warning] = same_alone_and_recorded(open_folder, program, "-u")
    assert re.match(r"process \d+ \(id\): .* set-user-ID", warning)


def test_a_mount_namespace_may_lack_the_agents(folder, namespaces):
    (folder / "tools").mkdir()
    script = f"mount -t tmpfs none {folder}/tools && exec sh -c \"$0\""
    alone, [warning] = same_alone_and_recorded(folder, *namespaces, "--mount-proc", "sh", "-c", script, each_runtime(),
                                               program=copy_of_build(folder / "tools"))
    assert alone.stdout == "1\n1\n1\n" and f"cannot find {folder}/tools/" in warning


def test_children_outlive_the_recorder_and_its_installation(folder):
    program = copy_of_build(folder)
    script = f"(read go <&3; {each_runtime()}; rm -r lib; {each_runtime()}) >out 2>&1 && touch ended &"
    with running(program, "record", "sh", "-c", f"exec 3<&0; {script}", cwd=folder, stdin=subprocess.PIPE) as recorder:
        assert recorder.wait() == 0
        recorder.stdin.close()
        wait_for((folder / "ended").exists)
    assert (folder / "out").read_text() == "1\n" * 6 and not list(folder.glob("jit-*"))


def test_a_script_that_sets_its_own_preload_keeps_both(folder):
    script = f"LD_PRELOAD=libm.so.6 {ruby()} -e 'p ENV[%q(LD_PRELOAD)]'; LD_PRELOAD= {node()} -e 0"
    assert record(folder, "sh", "-c", script).stdout == f'"libm.so.6:{PRELOAD}"\n' and agents_in(folder) == 1


def test_a_recorder_below_another_gets_the_agents(folder):
    (folder / "inner").mkdir()
    record(folder, support.JITSTACK, "record", "-o", "inner/jitstack.rec", "sh", "-c", each_runtime())
    assert agents_in(folder / "inner") == 3


@pytest.mark.parametrize("compiler", [["musl-gcc"], ["cc", "-static"], ["cc", "-pg"], ["cc", "-fsanitize=address"],
                                      case(False, ["cc", "-fsanitize=thread"])], ids=" ".join)
def test_programs_of_other_builds_start_runtimes(folder, compiler):
    source = "#include <stdlib.h>\nint main(int argc, char **argv) { return system(argv[1]) != 0; }"
    run(needed(compiler[0], "musl-tools"), *compiler[1:], "-o", folder / "program", "-xc", "-", input=source)
    # The sanitizers' runtimes do not know the address layouts of newer kernels.
    alone, _ = same_alone_and_recorded(folder, "setarch", "-R", folder / "program", f"{node()} -p 1")
    assert (alone.stdout, alone.returncode, agents_in(folder)) == ("1\n", 0, 1)


MUSL_JVM = {
    "libjvm.so": """#include <stdio.h>
        int JNI_CreateJavaVM(void *vm, void *jni, struct { int version, count; char **options; } *arguments) {
            return arguments->count ? puts(*arguments->options) < 0 : 0;
        }""",
    "libjli.so": """#include <dlfcn.h>
        int JLI_Launch(char *libjvm) {
            int (*create)(void *, void *, int *) = dlsym(dlopen(libjvm, RTLD_NOW), "JNI_CreateJavaVM");
            return create(0, 0, (int[6]){0x10008});
        }""",
}


def test_a_musl_jvm_gets_the_agent_for_musl(folder):
    """The stand-in prints its first option."""
    for name, source in MUSL_JVM.items():
        run(needed("musl-gcc", "musl-tools"), "-shared", "-fPIC", "-o", folder / name, "-xc", "-", input=source)
    run("musl-gcc", "-o", folder / "java", folder / "libjli.so", "-xc", "-",
        input="int JLI_Launch(char *); int main(int argc, char **argv) { return JLI_Launch(argv[1]); }")
    agent = support.jitstack("path", "--musl", "jvm").stdout
    assert record(folder, folder / "java", folder / "libjvm.so").stdout == f"-agentpath:{agent}"


def test_ldd_lists_only_the_programs_own_libraries(folder):
    assert PRELOAD.name not in record(folder, "ldd", "/bin/sh").stdout


def test_the_preloaded_library_loads_with_an_old_glibc():
    headers = run("objdump", "-p", PRELOAD).stdout
    assert re.findall(r"NEEDED +(\S+)", headers) == ["libc.so.6"]
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17


def test_without_the_preloaded_library_the_command_runs_and_the_doctor_says_why(folder):
    program = copy_of_build(folder)
    assert re.search(r"(?m)^ok +launching ", run(program, "doctor").stdout)
    (folder / "lib" / PRELOAD.name).unlink()
    _, [warning] = same_alone_and_recorded(folder, node(), "-p", 1, program=program)
    assert PRELOAD.name in warning and re.search(r"(?m)^limited +launching ", run(program, "doctor").stdout)
