"""Kotlin's inline functions and JSPs have the lines of their own source, from the class's SMAP."""

import base64
import json
import time
from pathlib import Path

import pytest
import support
from support import PROGRAMS, case, java, java_agent, jitstack, names, run, samples_of, share
from support.backtraces import backtraces
from support.recorder import record, running

pytestmark = pytest.mark.usefixtures("sampling")
INLINED = [("shop.UtilKt.checksum", "shop/Util.kt", 5), ("shop.MainKt.order", "shop/Main.kt", 4)]
ONE_SECOND, TWO_MINUTES = (b"\5" + (seconds * 10**9).to_bytes(8, "big") for seconds in (1, 120))


def kotlin_program(folder, version, *replacement):
    """MainKt.class is what kotlinc makes of Main.kt and Util.kt. It runs for a second."""
    code = base64.b64decode((PROGRAMS / "java/kotlin/MainKt.class.base64").read_text())
    assert not replacement or replacement[0] in code
    (folder / "shop").mkdir()
    (folder / "shop/MainKt.class").write_bytes(code.replace(*replacement) if replacement else code)
    return [java(version), "-cp", folder]


def places(sample, count=2):
    return [(frame["name"], frame.get("file"), frame.get("line")) for frame in sample["frames"][:count]]


def ordering(samples):
    return [sample for sample in samples if "shop.MainKt.order" in names(sample) and sample["frames"][0]["runtime"] == "jvm"]


@pytest.mark.parametrize("version, mode", [case((version, mode) in ((8, "-Xint"), (25, "-Xmixed")), version, mode)
                                           for version in (8, 11, 17, 21, 25) for mode in ("-Xint", "-Xmixed")])
def test_an_inline_function_is_a_frame_with_its_own_line(folder, version, mode):
    record(folder, "-F", 999, "--", *kotlin_program(folder, version), mode, "shop.MainKt")
    assert share(ordering(samples_of(folder)), lambda sample: places(sample) == INLINED) > 95


@pytest.mark.parametrize("options", ["", "publicapi"])
def test_the_jitdumps_rows_are_the_inline_functions(folder, options):
    run(*kotlin_program(folder, 17), java_agent(options), "shop.MainKt", cwd=folder)
    records = json.loads(jitstack("dump", "--json", next(folder.glob("*.dump"))).stdout)["records"]
    rows = {(row["file"], row["line"]) for entry in records for row in entry.get("rows", []) if row["file"].endswith(".kt")}
    assert ("shop/Util.kt", 5) in rows and max(line for _, line in rows) <= 12


@pytest.mark.parametrize("version", [case(version == 17, version) for version in (8, 11, 17, 21, 25)])
def test_a_jvm_that_had_no_agent_has_them_too(folder, version):
    with running(*kotlin_program(folder, version, ONE_SECOND, TWO_MINUTES), "-Xint", "shop.MainKt") as process:
        time.sleep(1)
        record(folder, "-d", 1, "-p", process.pid)
        threads = [thread for _ in range(3) for thread in backtraces("-p", process.pid)]
    assert INLINED in map(places, ordering(threads))
    assert share(ordering(samples_of(folder)), lambda sample: places(sample) == INLINED) > 95


def test_a_damaged_smap_leaves_the_class_files_lines(folder):
    record(folder, "--", *kotlin_program(folder, 17, b"4#2,3:14", b"4#7,3:14"), "shop.MainKt")
    unmapped = [("shop.MainKt.order", "shop/Main.kt", 15)]
    assert share(ordering(samples_of(folder)), lambda sample: places(sample, 1) == unmapped) > 90


def test_a_jsp_has_the_lines_of_its_pages(folder):
    jars = [*Path("/usr/share/java").glob("tomcat10-*[a-z].jar"), Path("/usr/share/java/eclipse-jdt-core.jar")]
    if len(jars) < 2:
        raise support.Missing("Tomcat is not installed: Debian has it in libtomcat10-java")
    (folder / "site/parts").mkdir(parents=True)
    (folder / "site/parts/sum.jspf").write_text(
        "<%! static long sum(long x) {\n  for (int i = 0; i < 2000000; i++) x = x * 31 + (x >> 7) + i;\n  return x;\n} %>\n")
    (folder / "site/cart.jsp").write_text('<html>\n<%@ include file="parts/sum.jspf" %>\n<p>\n<%= sum(1) %>\n</html>\n')
    class_path = ":".join(map(str, [*jars, folder]))
    run(java().resolve().with_name("javac"), "-nowarn", "-cp", class_path, "-d", folder, PROGRAMS / "java/Pages.java")
    record(folder, "--", java(), "-XX:TieredStopAtLevel=1", "-cp", class_path, "Pages", folder / "site", "/cart.jsp", 200)
    summing = [sample for sample in samples_of(folder) if names(sample)[0].endswith("cart_jsp.sum")]
    assert share(summing, lambda s: [place[1:] for place in places(s)] == [("parts/sum.jspf", 2), ("cart.jsp", 4)]) > 95
