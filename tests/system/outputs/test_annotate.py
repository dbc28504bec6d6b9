"""jitstack annotate: source and machine code with their samples."""

import re

import pytest
from support import PROGRAMS, STACK_COPIES, jitstack, names, record, run, samples_of
from support.profiles import java_frame, samples, write_jsonl, write_shop
from support.synthetic import Dump, Recording

PUSH_ADD_RETURN = bytes.fromhex("55 4801f8 5d c3")


def rows(text):
    return [line.split() for line in text.splitlines()]


def test_source_lines_have_their_samples_and_their_callees(folder):
    found = rows(jitstack("annotate", "label", write_shop(folder), cwd=folder).stdout)
    at = found.index(["150", "70", "statement70();"])
    assert found[at + 1:at + 4] == [["150", "↳", "java.lang.String.format", "(inlined)"], ["50", "71", "statement71();"],
                                    ["50", "↳", "write"]]


def test_each_compiled_version_has_its_instructions(folder):
    dump = Dump(7).lines(1, 0, "a.js", 3).load(1, 0, "hot", 6, code=PUSH_ADD_RETURN).load(9, 0, "hot", 16)
    recording = Recording().map(1, 7).sample(5, 7, 1).sample(6, 7, 1).sample(7, 7, 5).sample(11, 7, 2)
    dump.write(recording.write(folder))
    first, second = jitstack("annotate", "hot", cwd=folder).stdout.split("Version ")[1:]
    assert first.startswith("1 of 2") and ["2", "+0x1", "add", "%rdi,%rax"] in rows(first) and "; hot a.js:3" in first
    assert ["1", "+0x5", "ret"] in rows(first) and ["1", "+0x2", "nop"] in rows(second)
    assert ["2", "+0x1", "add", "rax,rdi"] in rows(jitstack("annotate", "--intel", "hot", cwd=folder).stdout)
    assert "Version" not in jitstack("annotate", "--no-code", "hot", cwd=folder).stdout


@pytest.mark.parametrize("compression", ["none", "zlib"])
def test_native_code_with_its_inlined_callees(folder, sampling, compression):
    """Debian's debug files have compressed sections."""
    run("c++", "-O2", "-g", f"-gz={compression}", PROGRAMS / "native/native.cc", "-o", folder / "native")
    record(folder, [folder / "native"], *STACK_COPIES)
    inside = [sample for sample in samples_of(folder) if names(sample)[:2] == ["inlined_loop", "shop::Cart::total"]]
    text = jitstack("annotate", "Cart::total", cwd=folder).stdout
    assert len(inside) > 20 and "↳ inlined_loop (inlined)" in text and ";   inlined inlined_loop native.cc:" in text
    assert "inlined into shop::Cart::total" in jitstack("annotate", "inlined_loop", cwd=folder).stdout
    assert re.search(r"call +0x\w+  → (signal|sigaction)", jitstack("annotate", "--all", "main", cwd=folder).stdout)


def test_an_ambiguous_name_lists_candidates_that_each_name_one_function(folder):
    def script(name, file, start):
        return {"name": name, "file": file, "line": start + 1, "start_line": start, "runtime": "v8", "kind": "compiled"}

    frames = [java_frame("a.Cart.total", 1), java_frame("a.Cart.total", 2, signature="(int)"), java_frame("b.Bill.total", 3),
              script("total", "/x/index.js", 4), script("total", "/y/index.js", 4), script("total", "/y/index.js", 9)]
    path = write_jsonl(folder / "p.jsonl", [each for i, frame in enumerate(frames) for each in samples(6 - i, frame)])
    done = jitstack("annotate", "tota", path, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "matches 6 functions" in done.stderr
    for count, (_, query) in zip(range(6, 0, -1), rows(done.stderr)[1:], strict=True):
        assert f"self {count} " in jitstack("annotate", query, path).stdout


def test_what_cannot_be_shown_is_explained(folder):
    path = write_shop(folder)
    assert "no sampled function matches 'nothing'" in jitstack("annotate", "nothing", path, check=False).stderr
    text = jitstack("annotate", "total", path).stdout
    assert "--source-dir" in text and "a stored profile has none" in text
