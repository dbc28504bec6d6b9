"""jitstack report, on profiles whose every figure is known."""

import os
import pty
import subprocess

import pytest
from support import JITSTACK, jitstack
from support.profiles import CART_SOURCE, PERIOD, document, java_frame, native_frame, samples, write_jsonl, write_shop
from support.synthetic import Dump, Recording


def test_lines_answer_for_the_libraries_that_they_call(folder):
    lines = document("report", write_shop(folder), cwd=folder)["lines"]
    assert [(line["line"], line["samples"], line["self"]) for line in lines if line["is_own"]] == [
        (31, 300, 300), (50, 200, 200), (70, 150, 0), (90, 120, 120), (32, 100, 100), (71, 50, 0), (91, 30, 30)]
    assert [(line["file"], line["samples"]) for line in lines if not line["is_own"]] == [("java/lang/String.java", 150)]
    assert lines[0]["source"] == "statement31();" and lines[6]["approximate"] == 30


def test_a_managed_librarys_line_comes_before_that_of_libc(folder):
    frames = java_frame("a.B.c", 1), java_frame("java.io.File.read", 2), native_frame("read") | {"file": "read.c", "line": 3}
    lines = document("report", write_jsonl(folder / "p.jsonl", samples(1, *frames)))["lines"]
    assert [line["line"] for line in lines] == [1, 2]


def test_a_native_line_does_not_answer_for_native_code_without_lines(folder):
    start, read = (native_frame(name) | {"file": f"{name}.c", "line": 3} for name in ("start_thread", "read"))
    stacks = [*samples(9, start, native_frame("compile", "libjvm.so")),
              *samples(1, start, read, native_frame("ksys_read", "[kernel.kallsyms]", "kernel"))]
    lines = document("report", write_jsonl(folder / "p.jsonl", stacks))["lines"]
    assert [(line["file"], line["samples"]) for line in lines] == [("read.c", 1)]


def test_a_long_cpp_name_loses_its_template_arguments_first(folder):
    stack = f"json::Parser<{'deep::Type<int>, ' * 9}char>::parse 1"
    text = jitstack("report", "-", input=stack, env={"COLUMNS": "60"}).stdout
    assert " json::Parser<>::parse\n" in text


def test_own_says_whose_code_is_whose(folder):
    assert document("report", "--own", "String", write_shop(folder))["lines"][0]["line"] == 4145


def test_functions_runtimes_threads_and_health(folder):
    report = document("report", write_shop(folder))
    functions = {function["name"]: function for function in report["functions"]}
    assert (report["samples"], report["weight"], report["functions"][0]["name"]) == (1000, 1000 * PERIOD, "shop.Cart.total")
    assert functions["shop.Cart.total"]["tiers"] == [{"tier": "c2", "samples": 300}, {"tier": "c1", "samples": 100}]
    assert [functions["shop.Cart.label"][key] for key in ("self", "total", "own")] == [0, 200, 200]
    assert [name for name, function in functions.items() if "stuck_in_interpreter" in function] == ["shop.Cart.parse"]
    assert {each["runtime"]: each["samples"] for each in report["runtimes"]} == {"jvm": 900, "kernel": 50, "native": 50}
    assert {each["thread"]: each["samples"] for each in report["threads"]} == {"main": 800, "worker-1": 150, "gzip": 50}
    assert report["health"]["ends"]["truncated"] == report["health"]["approximate_samples"] == 30


def test_the_text_starts_with_the_line_to_fix(folder):
    text = jitstack("report", write_shop(folder), cwd=folder).stdout
    assert text.splitlines()[4].split() == ["30.0%", "300", "shop/Cart.java:31", "shop.Cart.total", "statement31();"]
    assert "shop/Cart.java:91 ~" in text and "100% interpreted" in text and "30 stacks (3.0%) are truncated" in text
    assert "statement" not in jitstack("report", "--no-source", "shop.jsonl", cwd=folder).stdout


def test_a_function_that_is_compiled_again_and_again_stands_out(folder):
    dump, recording = Dump(7), Recording().map(1, 7)
    for version in range(8):
        dump.load(10 * version + 2, 16 * version, "fickle")
        recording.sample(10 * version + 5, 7, 16 * version + 4)
    dump.write(folder)
    assert "fickle    compiled 8 times or more" in jitstack("report", cwd=recording.write(folder)).stdout


@pytest.mark.parametrize("start, ending", [("\ufeff", "\n"), ("", "\r\n"), ("", "\r")], ids=["bom", "crlf", "cr"])
def test_source_as_other_systems_save_it(folder, start, ending):
    clean = jitstack("annotate", "main", write_shop(folder), cwd=folder).stdout
    (folder / "src/shop/Cart.java").write_bytes((start + CART_SOURCE.replace("\n", ending)).encode())
    assert jitstack("annotate", "main", "shop.jsonl", cwd=folder).stdout == clean and "statement10();" in clean


def test_source_dir_finds_a_file_at_any_depth_but_never_guesses_between_two(folder):
    def source(*options):
        return document("report", *options, folder / "shop.jsonl", cwd=folder / "empty")["lines"][0].get("source")

    write_shop(folder)
    (folder / "empty").mkdir()
    assert (source(), source("--source-dir", folder)) == (None, "statement31();")
    write_shop(folder / "copy")
    assert source("--source-dir", folder) is None


@pytest.mark.parametrize("command", [["report"], ["annotate", "label"], ["diff", "other.jsonl"]])
@pytest.mark.parametrize("width", [40, 80])
def test_the_text_fits_the_terminal(folder, command, width):
    write_shop(folder, "other.jsonl", total=40)
    text = jitstack(*command, write_shop(folder), cwd=folder, env=os.environ | {"COLUMNS": str(width)}).stdout
    assert width / 2 < max(map(len, text.splitlines())) <= width


@pytest.mark.parametrize("no_color, is_coloured", [("", True), ("1", False)])
def test_a_terminal_has_colour_unless_no_color_is_set(folder, no_color, is_coloured):
    ours, theirs = pty.openpty()
    subprocess.run([JITSTACK, "report", "-n", "1", write_shop(folder)], stdout=theirs, check=True,
                   env={"TERM": "xterm", "NO_COLOR": no_color})
    text = os.read(ours, 4096)
    os.close(theirs)
    os.close(ours)
    assert b"samples" in text and (b"\x1b[" in text) == is_coloured
