"""Demanding programs give the same output, errors and exit status under the recorder as alone, with either sampler."""

import os

import pytest
from support import PROGRAMS, case, java, node, ruby, run
from support.differential import agents_in, same_alone_and_recorded
from support.recorder import compile_c

USUAL = {"c": None, "java": 17, "node": 24, "ruby": "4.0"}
VERSIONS = {"c": [None], "java": [8, 11, 17, 21, 25], "node": [18, 20, 22, 24, 26],
            "ruby": ["3.1", "3.2", "3.3", "3.4", "4.0"]}
pytestmark = [pytest.mark.parametrize("sampler", ["perf", "timer"]), pytest.mark.xdist_group("differential")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demanding")
    compile_c(folder, "demanding")
    compile_c(folder, "meddler", "-shared", "-fPIC").rename(folder / "meddler.so")
    tools = java().resolve().parent
    run(tools / "javac", "-source", 8, "-target", 8, "-d", folder, PROGRAMS / "java/Demanding.java")
    (folder / "manifest").write_text("Premain-Class: Demanding\n")
    run(tools / "jar", "cfm", "agent.jar", "manifest", "Demanding.class", cwd=folder)
    return folder


def demanding(built, language, version, *options):
    if language == "java":
        return [java(version), *options, "-cp", built / "agent.jar", "Demanding"]
    if language == "node":
        return [node(version), *options, PROGRAMS / "node/demanding.js"]
    return [ruby(version), *options, PROGRAMS / "ruby/demanding.rb"] if language == "ruby" else [built / "demanding"]


def compare(folder, language, command, sampler, **options):
    alone, _ = same_alone_and_recorded(folder, *command, sampler=sampler, timeout=60, **options)
    assert alone.returncode == 3, "the program did not run to its end"
    assert bool(agents_in(folder)) == (language != "c")


@pytest.mark.parametrize("language, version", [
    case(version == USUAL[language], language, version) for language in VERSIONS for version in VERSIONS[language]])
def test_signals_children_and_blocking_calls(folder, built, language, version, sampler):
    compare(folder, language, demanding(built, language, version), sampler)


@pytest.mark.parametrize("language, version, meddling", [
    case(version == USUAL[language] and language != "c" and meddling != "block", language, version, meddling)
    for language in VERSIONS for version in VERSIONS[language] for meddling in ("take", "reset", "block", "close")])
def test_a_library_that_meddles_with_signals_and_descriptors(folder, built, language, version, meddling, sampler):
    command = [*demanding(built, language, version), built / "meddler.so"]
    compare(folder, language, command, sampler, env=os.environ | {"MEDDLE": meddling})


@pytest.mark.parametrize("language", [case(language == "ruby", language) for language in USUAL])
def test_closed_standard_streams_and_few_descriptors(folder, built, language, sampler):
    limited = ["sh", "-c", 'ulimit -n 64; exec "$@" <&- 2>&-', "sh"]
    compare(folder, language, [*limited, *demanding(built, language, USUAL[language])], sampler)


@pytest.mark.parametrize("language, options", [
    case(True, "java", "-XX:+DisableAttachMechanism -Xcheck:jni -javaagent:{built}/agent.jar"),
    case(False, "java", "-Xint -Xss256k -Xshare:off -Djdk.lang.Process.launchMechanism=VFORK"),
    case(False, "java", "-XX:ArchiveClassesAtExit=app.jsa -Xlog:disable -Xcheck:jni"),
    case(False, "java", "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"),
    case(False, "java", "-XX:StartFlightRecording=filename=own.jfr -Xlog:jfr+startup=off"),
    case(True, "node", "--no-warnings --no-addons --frozen-intrinsics --disallow-code-generation-from-strings"),
    case(False, "node", "--no-warnings --permission --allow-fs-read=* --allow-child-process --allow-worker"),
    case(False, "node", "--jitless --disable-sigusr1"),
    case(False, "node", "--heap-prof --heap-prof-name=own.json"),
    case(False, "ruby", "--disable=all -w"),
    case(False, "ruby", "--yjit --yjit-call-threshold=1"),
    case(False, "ruby", "-robjspace/trace -W0"),
])
def test_restrictive_options_and_other_agents(folder, built, language, options, sampler):
    compare(folder, language, demanding(built, language, USUAL[language], *options.format(built=built).split()), sampler)
