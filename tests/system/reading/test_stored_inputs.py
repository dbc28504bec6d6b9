"""JSON Lines and folded stacks as input."""

import gzip
import json

import pytest
from support import jitstack, samples_of
from support.profiles import document, folded, java_frame, samples, shop_samples, write_hostile, write_jsonl, write_shop
from support.recorder import compile_c, running
from support.synthetic import Recording

FORMATS = ["jsonl", "folded", "script", "html", "svg", "pprof", "firefox", "speedscope", "trace"]
STACKS = "main;parse 3\nmain;total 5\n"


def test_json_lines_give_what_their_recording_gave(recording):
    jitstack("convert", "-o", "p.jsonl", cwd=recording)
    assert jitstack("convert", "-f", "jsonl", "p.jsonl", cwd=recording).stdout == (recording / "p.jsonl").read_text()
    assert folded(recording, "p.jsonl") == folded(recording, "--debug-files")
    direct, stored = (document("report", "--no-source", path, cwd=recording) for path in (".", "p.jsonl"))
    assert stored["lines"] == direct["lines"] and stored["threads"] == direct["threads"]


@pytest.mark.parametrize("name", ["p.jsonl", "p.folded"])
def test_hostile_names_come_back_as_they_were_stored(folder, name):
    jitstack("convert", "-o", name, cwd=write_hostile(folder))
    assert folded(folder, name) == folded(folder)


def test_the_output_of_bt_is_a_profile_with_no_times_or_weights(folder):
    with running(compile_c(folder, "spin"), 0, 300) as process:
        process.stdout.readline()
        (folder / "bt.jsonl").write_text(jitstack("bt", "-f", "jsonl", "-p", process.pid).stdout)
    report = document("report", "bt.jsonl", cwd=folder)
    assert (report["samples"], report["weight"]) == (1, 0) and "main" in [each["name"] for each in report["functions"]]
    again = json.loads(jitstack("convert", "-f", "jsonl", "bt.jsonl", cwd=folder).stdout)
    assert again["frames"] == json.loads((folder / "bt.jsonl").read_text())["frames"] and "time" not in again
    for name in FORMATS:
        assert jitstack("convert", "-f", name, "bt.jsonl", cwd=folder, text=False).stdout


@pytest.mark.parametrize("name", FORMATS)
def test_folded_stacks_become_any_format(name):
    output = jitstack("convert", "-f", name, "-", input=STACKS.encode(), text=False).stdout
    assert (b"<canvas>" if name == "html" else b"total") in (gzip.decompress(output) if name == "pprof" else output)


@pytest.mark.parametrize("name", FORMATS)
def test_any_format_takes_no_samples_and_a_very_deep_stack(folder, name):
    (folder / "deep").write_text("down;" * 100000 + "leaf 1")
    for path, count in ((Recording().map(1, 7).write(folder), 0), ("deep", 1)):
        assert f"jitstack: {count} samples" in jitstack("convert", "-f", name, "-o", "out", path, cwd=folder).stderr


@pytest.mark.parametrize("save", [
    lambda data: b"\xef\xbb\xbf" + data, lambda data: data.replace(b"\n", b"\r\n"), lambda data: data.rstrip(),
    lambda data: b"\n" + data.replace(b"\n", b"  \n\n"), gzip.compress], ids=["bom", "crlf", "unended", "blanks", "gzip"])
def test_a_file_as_people_save_it_gives_the_same(folder, save):
    for data in (write_shop(folder).read_bytes(), STACKS.encode()):
        (folder / "clean").write_bytes(data)
        (folder / "saved").write_bytes(save(data))
        assert folded(folder, "saved") == folded(folder, "clean")


@pytest.mark.parametrize("data, cause", [
    (b"a;b 3\na;c\n", "line 2: it does not end in a count"), (b"a;b 3\na;c 1,200\n", "line 2: its count, 1,200,"),
    (STACKS.encode("utf-16"), "not UTF-8"), (b"a 1\rb 2\r", "carriage return"), (b"\n\n", "only blank lines"),
    (gzip.compress(STACKS.encode() * 999)[:-20], "gzip data is damaged"), (b'{"frames": []}\n{"fra\n{}\n', "line 2"),
    (b'{\n "frames": []\n}\n', "jq -c"), (b'{"frames": [{"line": "7"}]}\n', '"line" is of type string'),
    (b'{"frames": [], "objects": -1}\n', "count of objects"), (b'{"frames": [], "objects": NaN}\n', "count of objects"),
    (b'{"frames": [{"a": ' + b"[" * 9999 + b"]" * 9999 + b"}]}\n", "nesting too deep")], ids=range(12))
def test_a_faulty_file_is_refused_with_its_cause(folder, data, cause):
    (folder / "bad").write_bytes(data)
    done = jitstack("convert", "-o", "out", "bad", cwd=folder, check=False)
    assert done.returncode == 1 and cause in done.stderr and not list(folder.glob("out*"))


def test_a_cut_last_line_is_left_out_with_a_warning(folder):
    done = jitstack("report", "-", input=write_shop(folder).read_text()[:-20])
    assert "999 samples" in done.stdout and "last line, 1000, is cut short" in done.stderr


def test_a_stored_profile_reaches_only_source_below_the_current_or_a_named_folder(folder):
    (folder / "here").mkdir()
    (folder / "secret.js").write_text("password\n")
    frame = java_frame("a.B.c", 1, file=str(folder / "secret.js"))
    path = write_jsonl(folder / "p.jsonl", samples(1, frame) + shop_samples()[:1])
    assert "password" not in jitstack("report", path, cwd=folder / "here").stdout
    assert "password" in jitstack("report", "--source-dir", folder, path, cwd=folder / "here").stdout


def test_a_samples_labels_stay_with_it(folder):
    labelled = {"event": "cpu-clock", "labels": {"route": 'GET "/cart"', "tenant": "7"}, "frames": [{"name": "f"}]}
    (folder / "in.jsonl").write_text(f"{json.dumps(labelled)}\n{json.dumps(labelled | {'labels': {}})}\n")
    assert [sample.get("labels") for sample in samples_of(folder, "in.jsonl")] == [labelled["labels"], None]


@pytest.mark.parametrize("fields", [
    {"event": "off-cpu", "wait": "lock"}, {"event": "alloc", "objects": 2.5, "type": 'Map<"a">[]'},
    {"event": "live", "objects": 0}], ids=lambda fields: fields["event"])
def test_a_wait_an_allocation_and_a_frames_origin_come_back(folder, fields):
    frame = java_frame("a.B.c", 1) | {"origin": "/srv/shop.jar", "main": True, "main_package": "a"}
    [sample] = samples_of(folder, write_jsonl(folder / "in.jsonl", [fields | {"frames": [frame]}]))
    assert {key: sample[key] for key in ("event", "wait", "objects", "type") if key in sample} == fields
    assert frame.items() <= sample["frames"][0].items()
