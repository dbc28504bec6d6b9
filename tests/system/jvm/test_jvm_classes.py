"""The JVM agent names the methods of many classes, and of each version of a class that another agent replaces."""

import os
import zipfile

import pytest
from support import JITSTACK, PROGRAMS, case, compile_java, java, names, run, samples_of, share
from support.recorder import children_of, record, running

pytestmark = pytest.mark.usefixtures("sampling")
JDKS = (8, 11, 17, 21, 25)
LAST_VERSION = 6
SWAPPED = """class {name} {{{gap}
    static int step(int x) {{ for (int i = 0; i < 20000; i++) x = x * {factor} + (x >>> 7); return x; }}
    static int run(long end) {{ int x = 1; while (System.nanoTime() < end) x = step(x); return x; }}
}}"""


def swapping_command(folder, version, *flags):
    """Version N has `run` at line 10 * N + 3. Some differ from the one before in their lines alone."""
    classes = ["Swapped", *(f"Swappe{number}" for number in range(1, LAST_VERSION + 1))]
    for number, name in enumerate(classes):
        (folder / f"{name}.java").write_text(SWAPPED.format(name=name, gap="\n" * 10 * number, factor=31 + number // 3))
    run(java(version).resolve().with_name("javac"), "-d", folder, PROGRAMS / "java/Swapping.java", *folder.glob("*.java"))
    for number, name in enumerate(classes):
        (folder / f"{number}.bytes").write_bytes((folder / f"{name}.class").read_bytes().replace(name.encode(), b"Swapped"))
    with zipfile.ZipFile(folder / "swapping.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Swapping\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n")
    return [java(version), "-cp", folder, "-javaagent:swapping.jar", "-Xmx64m", *flags, "Swapping", LAST_VERSION]


def frames_by_version(folder):
    """For each version's thread, the frames above the lambda that calls the class. Frames that deoptimization is still
    building have no method yet, so its samples are left out."""
    found = {}
    for sample in samples_of(folder):
        java_frames = [frame for frame in sample["frames"] if frame["runtime"] == "jvm" and frame["kind"] != "stub"]
        stack = [frame["name"] for frame in java_frames]
        if "DeoptimizationBlob" in names(sample):
            continue
        if "Swapping.lambda$start$0" in stack[1:] and sample["thread"].startswith("version-"):
            found.setdefault(int(sample["thread"][8:]), []).append(java_frames[:stack.index("Swapping.lambda$start$0")])
    return found


def has_own_lines(version, frames):
    """The first version's thread goes on to call the latest `step`."""
    steps = [10 * each + 2 for each in (range(LAST_VERSION + 1) if version == 0 else [version])]
    return ((frames[-1]["name"], frames[-1].get("line")) == ("Swapped.run", 10 * version + 3) and
            all(frame.get("line") in steps for frame in frames if frame["name"] == "Swapped.step") and
            all(frame["name"] != "Interpreter" for frame in frames))


@pytest.mark.parametrize("version, flag", [case((version, flag) in ((17, "-Xmixed"), (25, "-Xint")), version, flag)
                                           for version in JDKS for flag in ("-Xmixed", "-Xint", "-Xcheck:jni")])
def test_each_version_of_a_class_has_its_own_lines_in_a_jvm_that_is_killed(folder, version, flag):
    with running(JITSTACK, "record", "-F", 999, "--", *swapping_command(folder, version, flag), 300, cwd=folder) as recorder:
        assert "swapped\n" in recorder.stdout
        os.kill(children_of(recorder.pid)[0], 9)
        recorder.wait(60)
    found = frames_by_version(folder)
    assert sorted(found) == list(range(LAST_VERSION + 1))
    for number, stacks in found.items():
        wrong = [frames for frames in stacks if not has_own_lines(number, frames)]
        assert len(stacks) >= 20 and not wrong, f"version {number}: {wrong[:3]}"


@pytest.mark.parametrize("version", [case(version == 17, version) for version in JDKS])
def test_an_old_version_that_still_runs_is_named_after_an_attach(folder, version):
    with running(*swapping_command(folder, version), 10, cwd=folder) as jvm:
        jvm.stdout.readline()
        record(folder, "-d", 0.5, "-F", 999, "-p", jvm.pid)
    assert share(frames_by_version(folder)[0], lambda frames: has_own_lines(0, frames)) >= 99


@pytest.mark.parametrize("version", [case(version == 8, version) for version in JDKS])
def test_an_attach_names_the_last_of_thirty_thousand_classes(folder, version):
    interpreted = "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*K30000::accept"
    with running(*compile_java(folder, java(version), "ManyClasses"), *interpreted, "ManyClasses", 30000, 100,
                 cwd=folder) as jvm:
        jvm.stdout.readline()
        assert "without an agent" not in record(folder, "-d", 0.5, "-F", 999, "-p", jvm.pid).stderr
    in_main = [sample for sample in samples_of(folder) if "ManyClasses.main" in names(sample)]
    assert share(in_main, lambda sample: "ManyClasses$K30000.accept" in names(sample)) >= 99
