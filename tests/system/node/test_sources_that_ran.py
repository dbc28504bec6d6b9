"""Lines, names and the source that is shown are those of the code that ran, whatever is on the disk now."""

import json
import os
import re
import shutil
import time

import pytest
import support
from support import PROGRAMS, case, convert, installed, jitstack, node, run, samples_of, share
from support.recorder import NOBODY, copy_of_build, record, running

SOURCE = (PROGRAMS / "node/cart.ts").read_text()
LINES = [next(n for n, line in enumerate(SOURCE.splitlines(), 1) if line.endswith(mark))
         for mark in ("hot line", "of addTax", "of priceAll")]
SERVICE = SOURCE.replace("+ 1000;", "+ 60000;").replace("checkOut();", "console.log('up');\ncheckOut();")
VERSIONS = [case(version in (20, 26), version) for version in (18, 20, 22, 24, 26)]


def next_release(source):
    return "// A new first line.\n" + source.replace("addTax", "newTax").replace("31", "3331")


def modules():
    return installed("packages", "node_modules")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Gives a folder with cart.ts, and its minified app.js and map."""
    made = {}

    def build(source):
        if source not in made:
            folder = tmp_path_factory.mktemp("build")
            (folder / "cart.ts").write_text(source)
            run(node(), "-e", """
                const out = require(`${process.argv[1]}/typescript`).transpileModule(fs.readFileSync('cart.ts', 'utf8'),
                  { fileName: 'cart.ts', compilerOptions: { target: 'es2020', sourceMap: true, inlineSources: true } });
                const min = require(`${process.argv[1]}/terser`).minify_sync(out.outputText,
                  { compress: false, toplevel: true,
                    sourceMap: { content: out.sourceMapText, url: 'app.js.map', includeSources: true } });
                fs.writeFileSync('app.js', min.code);
                fs.writeFileSync('app.js.map', min.map);""", modules(), cwd=folder)
            made[source] = folder
        return made[source]
    return build


def deploy(build, folder, *names):
    for name in names or ("cart.ts", "app.js", "app.js.map"):
        shutil.copy(build / name, folder)


def start(folder, *command, **options):
    """A service. The kernel notes its start only to a clock tick, so its files are made older than that."""
    time.sleep(0.02)
    return running(*command, cwd=folder, **options)


def hot_stacks(folder, samples):
    stacks = [[frame for frame in sample["frames"] if frame.get("file", "").startswith((f"{folder}/cart", f"{folder}/app"))]
              for sample in samples]
    return [stack[:3] for stack in stacks if len(stack) == 4]


def assert_original(folder, samples):
    expected = [(name, str(folder / "cart.ts"), line) for name, line in zip(["addTax", "priceAll", "checkOut"], LINES)]
    assert share(hot_stacks(folder, samples),
                 lambda stack: [(frame["name"], frame["file"], frame.get("line")) for frame in stack] == expected) > 90


def shown(folder, function, *options):
    """All that the commands which show source print."""
    return jitstack("annotate", *options, function, cwd=folder).stdout + jitstack("report", *options, cwd=folder).stdout


def files_in_page(folder):
    count = re.search(r"source code from (\d+) file", jitstack("convert", "-o", "page.html", cwd=folder).stderr)
    return int(count[1]) if count else 0


def loader(version, style):
    return ["env", f"TYPESCRIPT={modules()}/typescript", node(version), PROGRAMS / "node/loader.js", style, "cart.ts"]


@pytest.mark.parametrize("version, style", [
    case(False, 20, "hook"), (26, "runner"), (24, "--experimental-transform-types"), (26, "--experimental-strip-types"),
    case(False, 18, "hook"), case(False, 18, "runner"), case(False, 22, "--experimental-transform-types"),
    case(False, 22, "--experimental-strip-types"), case(False, 24, "hook")])
def test_typescript_that_is_compiled_as_it_loads_has_its_own_lines(folder, version, style):
    (folder / "cart.ts").write_text(SOURCE)
    record(folder, "--", *([node(version), style, "cart.ts"] if style.startswith("--") else loader(version, style)))
    assert_original(folder, samples_of(folder))
    assert "// the hot line" in shown(folder, "addTax")
    (folder / "cart.ts").write_text(next_release(SOURCE))
    assert_original(folder, samples_of(folder))
    text = shown(folder, "addTax")
    assert "3331" not in text and ("// the hot line" if style == "hook" else "has changed since it was loaded") in text


@pytest.mark.parametrize("version", [case(False, 18), case(False, 20), case(False, 22), 24, case(False, 26)])
def test_attaching_and_backtraces_take_an_inline_map_from_v8(folder, version):
    (folder / "cart.ts").write_text(SERVICE)
    with start(folder, *loader(version, "hook")) as service:
        service.stdout.readline()
        (folder / "cart.ts").unlink()
        for _ in range(2):
            record(folder, "-F", 499, "-d", 0.7, "-p", service.pid)
            assert_original(folder, samples_of(folder))
        threads = map(json.loads, jitstack("bt", "-f", "jsonl", "-p", service.pid).stdout.splitlines())
    assert [(frame["file"], frame["line"]) for thread in threads for frame in thread["frames"]
            if frame["name"] == "checkOut"] == [(str(folder / "cart.ts"), LINES[2])]


@pytest.mark.parametrize("kind", ["small", "large", case(False, "with no comment")])
def test_a_recording_converts_the_same_after_its_files_are_replaced_or_removed(folder, builds, kind):
    deploy(builds(SOURCE), folder)
    code, comment = (folder / "app.js").read_text().split("\n")
    end = {"small": comment, "large": "// padding\n" * 100000 + comment, "with no comment": ""}[kind]
    (folder / "app.js").write_text(f"{code}\n{end}")
    record(folder, "--", node(), "app.js")
    before = samples_of(folder)
    assert_original(folder, before)
    assert b"// padding" not in next(folder.glob("jitstack.rec/*.journal")).read_bytes()
    deploy(builds(next_release(SOURCE)), folder)
    assert samples_of(folder) == before and "* 31 + round" in shown(folder, "addTax")
    for name in ("cart.ts", "app.js", "app.js.map"):
        (folder / name).unlink()
    samples, said = convert(folder)
    assert samples == before and "warning" not in said


def test_each_release_of_a_recording_has_its_own_map(folder, builds):
    deploy(builds(SOURCE), folder)
    redeploy = f"cp {builds(next_release(SOURCE))}/* ."
    record(folder, "--", "sh", "-c", f"{node()} app.js && {redeploy} && {node()} app.js && rm app.js*")
    tops = [(stack[0]["name"], stack[0]["line"]) for stack in hot_stacks(folder, samples_of(folder))]
    assert {("addTax", LINES[0]), ("newTax", LINES[0] + 1)} <= set(tops)
    assert share(tops, lambda top: top in {("addTax", LINES[0]), ("newTax", LINES[0] + 1)}) > 90
    # Both versions ran, so neither text fits all of the file's lines.
    assert "+ round" not in shown(folder, "addTax")


@pytest.mark.parametrize("names, cause", [((), "not the script that ran"), (("app.js.map",), "newer than the script")])
def test_a_map_that_came_before_the_attach_but_after_the_script_is_not_applied(folder, builds, names, cause):
    deploy(builds(SERVICE), folder)
    release = builds(next_release(SERVICE))
    with start(folder, node(), "app.js") as service:
        service.stdout.readline()
        deploy(release, folder, *names)
        record(folder, "-F", 499, "-d", 0.7, "-p", service.pid)
    samples, said = convert(folder)
    assert share(hot_stacks(folder, samples), lambda stack: stack[0]["file"] == str(folder / "app.js")) == 100
    assert cause in said and "newTax" not in jitstack("report", cwd=folder).stdout


def test_a_newer_map_of_the_same_script_is_marked(folder, builds):
    deploy(builds(SERVICE), folder)
    with start(folder, node(), "app.js") as service:
        service.stdout.readline()
        deploy(builds(SERVICE), folder)
        record(folder, "-F", 499, "-d", 0.7, "-p", service.pid)
    (folder / "app.js.map").unlink()
    samples = samples_of(folder)
    assert_original(folder, samples)
    assert share(hot_stacks(folder, samples), lambda stack: stack[0].get("approximate")) == 100


def test_a_release_that_was_built_earlier_and_moved_into_place_is_not_shown(folder):
    text = "function spin() {\n  for (;;) Date.now(); // %s\n}\nconsole.log('up');\nspin();\n"
    for name in ("app", "next"):
        (folder / name).mkdir()
        (folder / name / "app.js").write_text(text % f"the release {name}")
    with start(folder, node(), "app/app.js") as service:
        service.stdout.readline()
        (folder / "app").rename(folder / "last")
        (folder / "next").rename(folder / "app")
        record(folder, "-d", 0.3, "-p", service.pid)
    assert "the release" not in shown(folder, "spin")
    assert "the release app" in shown(folder, "spin", "--source-dir", "last")


def test_root_keeps_no_map_that_the_process_may_not_read(open_folder, builds):
    deploy(builds(SERVICE), open_folder)
    program = copy_of_build(open_folder)
    runtime = shutil.which("node") or pytest.skip("there is no Node that any user can run")
    with start(open_folder, *NOBODY, runtime, "app.js") as service:
        service.stdout.readline()
        for mode, count in ((0o600, 0), (0o644, 1)):
            os.chmod(open_folder / "app.js.map", mode)
            record(open_folder, "-d", 0.2, "-p", service.pid, program=program)
            assert len(list(open_folder.glob("jitstack.rec/files/maps/*"))) == count


def test_a_script_is_shown_while_its_text_is_the_same(folder):
    text = "function spin() {\n  for (const end = Date.now() + 500; Date.now() < end;); // caf\xe9\n}\nspin();\n"
    (folder / "app.js").write_bytes(text.encode("latin-1"))
    record(folder, "--", node(), "app.js")
    records = json.loads(jitstack("dump", "--json", next(folder.glob("jitstack.rec/*.journal"))).stdout)["records"]
    assert [item["text_size"] for item in records if item["kind"] == "script" and item["name"].endswith("app.js")] == [0]
    (folder / "app.js").write_bytes(b"\xef\xbb\xbf" + text.rstrip().replace("\n", "\r\n").encode("latin-1"))
    assert "Date.now() + 500" in shown(folder, "spin")
    files = files_in_page(folder)
    (folder / "app.js").write_bytes(text.replace("500", "777").encode("latin-1"))
    os.utime(folder / "app.js", (0, 0))
    assert "+ 777" not in shown(folder, "spin", "--source-dir", ".") and files_in_page(folder) == files - 1


@pytest.mark.parametrize("name, text, function", [
    ("spin.rb", "def spin\n  stop = Time.now + 0.5\n  1 while Time.now < stop # as it ran\nend\nspin\n", "spin"),
    case(False, "Spin.java", "class Spin { public static void main(String[] words) {\n"
         "  for (long end = System.nanoTime() + 500000000; System.nanoTime() < end;); // as it ran\n} }\n", "Spin.main")],
    ids=["ruby", "java"])
def test_other_source_that_was_written_later_is_shown_only_on_request(folder, name, text, function):
    (folder / name).write_text(text)
    record(folder, "--", support.ruby() if name.endswith(".rb") else support.java(), name)
    assert "as it ran" in shown(folder, function)
    (folder / name).write_text(text.replace("as it ran", "edited"))
    assert "edited" not in shown(folder, function)
    assert "its lines may have moved" in shown(folder, function, "--source-dir", ".")


@pytest.mark.parametrize("version", VERSIONS)
def test_positions_agree_with_v8s_stack_traces_for_each_way_to_make_a_script(folder, version):
    said = record(folder, "-F", 999, "--", node(version), PROGRAMS / "node/scripts.js").stdout
    expected = {name: {place.removeprefix("file://")} for name, place in map(json.loads, said.splitlines())}
    seen = {}
    for sample in samples_of(folder):
        for callee, frame in zip(sample["frames"], sample["frames"][1:]):
            if callee["name"] == "spin":
                file = "<anonymous>" if frame["file"].startswith("<") else frame["file"]
                seen.setdefault(frame["name"], set()).add(f"{file}:{frame['line']}:{frame['column']}")
    assert len(expected) == 28 and {name: seen.get(name) for name in expected} == expected
