"""The viewer as it is used: searching, going back, following a figure, and moving with the keyboard."""

import pytest
from support import jitstack
from support.browser import Page
from support.profiles import PERIOD, document, java_frame, native_frame, samples, shop_samples, write_jsonl, write_shop
from support.viewer import CANVAS, ROW, address, click_entry, colours_in, frame_at, go_back, lanes, legend, section, table

pytestmark = pytest.mark.xdist_group("viewer")
MAIN = java_frame("shop.Cart.main", 10)


def js_frame(name, start_line, line, file="/app/shop.js"):
    return {"name": name, "file": file, "start_line": start_line, "line": line, "runtime": "v8", "kind": "compiled"}


def search(page, text):
    page.press("/", *text)
    return page.text("#matched")


def shows_a_match(page):
    return legend(page)["Matches"] in colours_in(page, CANVAS)


def test_a_search_is_literal_unless_a_pattern_is_asked_for(view, folder):
    unnamed = {"runtime": "native", "kind": "compiled"}
    page = view("convert", write_jsonl(folder / "p", [
        *samples(90, MAIN, native_frame("Array#size")), *samples(5, MAIN, unnamed | {"module": "libz.so.1.2.13"}),
        *samples(3, MAIN, unnamed), *samples(2, MAIN, native_frame("Array#*"))]))
    for text, share in ("[libz.so.1.2.13]", "5.0%"), ("[unknown]", "3.0%"), ("Array#*", "2.0%"):
        assert search(page, text) == f"{share} of samples match"
        page.press("Enter")
    page.press("2")
    assert [row[2] for row in table(page)] == ["Array#*"]
    page.click("#pattern")
    assert page.text("#matched") == "92.0% of samples match"


@pytest.mark.parametrize("count", [1000, 1], ids=["wide", "too narrow to draw"])
def test_a_search_brings_a_match_into_view(view, folder, count):
    callers = ";".join(f"caller{depth}" for depth in range(150))
    (folder / "stacks").write_text(f"{callers} 3000\n{callers};needle {count}\n")
    page = view("convert", "stacks")
    search(page, "needle")
    assert shows_a_match(page)


def test_enter_goes_to_a_match_outside_the_zoom(page):
    page.click(CANVAS, 0.1, 3.5 * ROW)
    search(page, "ship")
    assert not shows_a_match(page) and page.text("#search-hint").startswith("None in this zoom")
    page.press("Enter")
    assert shows_a_match(page) and not page.text("#search-hint")


def test_back_undoes_one_step(page):
    search(page, "total")
    page.click(CANVAS, 0.1, 3.5 * ROW)
    zoomed = address(page)
    search(page, "main")
    go_back(page)
    assert address(page) == zoomed and frame_at(page, 0.95, 3) == "shop.Cart.total()"
    go_back(page)
    assert address(page) == {"search": "total"}
    go_back(page)
    assert address(page) == {}


def test_arrow_keys_and_the_theme_are_no_steps(page):
    page.press("i", "2", "ArrowDown", "ArrowDown", "t", "ArrowDown")
    go_back(page)
    assert address(page) == {"inverted": "1", "theme": "dark"}
    page.evaluate("threads.focus()")
    page.press("ArrowDown", "ArrowDown", "ArrowDown")
    assert "threads" in address(page)
    go_back(page)
    assert address(page) == {"inverted": "1", "theme": "dark"}


def test_the_source_has_the_own_time_that_was_clicked(page):
    click_entry(page, "15.0%Cart.java:70")
    assert page.texts("#source-view th")[:3] == ["Self", "Own", "Total"]
    assert page.texts("#source-view .chosen td") == ["", "150   15.0%", "150   15.0%", "70", "statement70();"]
    assert section(page, "Time")[1].startswith("20.0% Own")


def test_the_source_has_a_function_s_part_of_a_shared_line(view, folder):
    inner = java_frame("shop.Cart.lambda", 10)
    page = view("convert", write_jsonl(folder / "p", samples(70, MAIN) + samples(30, MAIN, inner)))
    click_entry(page, "30.0%Cart.lambda")
    click_entry(page, "30.0%Cart.java:10")
    assert page.text("#source-view .chosen .badge") == "30.0% in Cart.lambda"


def test_a_comparison_has_the_change_that_was_clicked_its_line_and_the_source(view, folder):
    slower = shop_samples() + samples(300, MAIN, java_frame("shop.Cart.label", 71), native_frame("write"))
    pair = write_shop(folder), write_jsonl(folder / "slower", slower)
    page, first = view("diff", "--absolute", *pair), document("diff", "--absolute", *pair)["own"][0]
    assert "30%" in page.text("#summary") and page.text("#panel p") == page.text("#summary")
    assert section(page, "Your functions, with their libraries")[0] == "+30.0 Cart.label Cart.java:71 statement71();"
    click_entry(page, "+30.0Cart.label")
    assert f"Own 20.0% → 50.0%: +30.0, beyond the noise of ±{first['noise']:.1f}" in section(page, "Change")
    page.press("3")
    assert page.texts("#source-view .chosen td") == ["5.0%", "", "35.0%", "35.0%", "71", "statement71();"]


def test_an_anonymous_function_s_change_opens_its_own_figures(view, folder):
    def write(name, shift, count):
        module = js_frame("(anonymous)", 1, 2)
        return write_jsonl(folder / name, [
            *samples(500, module, js_frame("(anonymous)", 10 + shift, 11 + shift)),
            *samples(count, module, js_frame("(anonymous)", 20 + shift, 21 + shift), native_frame("memcpy"))])

    page = view("diff", "--absolute", write("a", 0, 500), write("b", 3, 900))
    click_entry(page, "+40.0")
    assert page.text("#panel h2") == "(anonymous) shop.js:23"
    assert [line.split(",")[0] for line in section(page, "Change")[1:]] == [
        "Own 50.0% → 90.0%: +40.0", "Total 50.0% → 90.0%: +40.0"]


def test_overloads_are_told_apart(view, folder):
    overloads = [java_frame("shop.Cart.add", 20, signature="(int)"),
                 java_frame("shop.Cart.add", 30, signature="(java.util.List)")]
    page = view("convert", write_jsonl(folder / "p", samples(70, MAIN, overloads[0]) + samples(30, MAIN, overloads[1])))
    assert frame_at(page, 0.9, 2) == "shop.Cart.add(List)"
    page.press("2")
    assert [row[2] for row in table(page)] == ["Cart.add(int)", "Cart.add(List)", "Cart.main"]
    assert search(page, "Cart.add(List)") == "30.0% of samples match"


def test_the_panel_says_what_counted_as_yours_and_what_the_runtime_costs(view, folder):
    collecting = samples(250, native_frame("start_thread"), tid=10, thread="GC Thread#0")
    profile = write_jsonl(folder / "p", shop_samples() + collecting)
    page = view("convert", profile)
    assert page.text("#own-rule") in " ".join(jitstack("report", profile).stdout.split())
    assert "--own" in page.text("#own-rule")
    assert section(page, "What the runtime itself costs") == ["20.0% Garbage collection", "4.0% Kernel"]
    click_entry(page, "Garbage collection")
    assert page.text("#summary").startswith("250 of 1,250 samples")
    page.click("#only")
    assert page.text("#summary").startswith("1,250 samples")


def test_health_is_reached_from_a_function_of_a_large_profile(view, folder):
    (folder / "deep").write_text("down;" * 800000 + "leaf 1")
    page = view("convert", "deep", fragment="#function=0")
    page.wait_for("document.querySelector('#panel h2')?.textContent")
    page.click("#health-button")
    assert page.box("#health") and not page.errors()


def test_a_long_list_can_be_opened(view, folder):
    callees = [sample for number in range(39) for sample in samples(1, MAIN, native_frame(f"callee{number}"))]
    page = view("convert", write_jsonl(folder / "p", callees))
    page.click(CANVAS, 0.5, 1.5 * ROW)
    click_entry(page, "and 23 more")
    assert len(section(page, "Callees, as shares of its total")) == 39
    assert page.evaluate("document.activeElement.textContent") == "2.6%callee16"


def test_a_focused_row_is_never_under_the_header(view, folder):
    (folder / "stacks").write_text("".join(f"f{number} {number + 1}\n" for number in range(100)))
    page = view("convert", "stacks")
    page.press("2")
    page.evaluate("document.querySelector('#table-view tbody tr:last-child').focus()")
    for _ in range(40):
        page.press("ArrowUp")
        assert page.box("tr:focus")["top"] >= page.box("#table-view th")["bottom"]


def test_300_threads_are_one_stop_for_the_tab_key(view, folder):
    threads = [sample for tid in range(300) for sample in samples(1, MAIN, tid=100 + tid, thread=f"{tid} client")]
    page = view("convert", write_jsonl(folder / "p", threads))
    stops = [page.press("Tab") or page.evaluate("document.activeElement.closest('[id]')?.id") for _ in range(20)]
    assert stops.count("lanes") == 1 and "panel" in stops
    page.click(".lane .name")
    page.press("End", "Enter", "End", "Enter")
    assert len(lanes(page)) == 300 and page.text(".name[aria-pressed=true]").startswith("299 client")


def test_a_pool_is_one_lane_that_can_be_opened(view, folder):
    workers = [sample for number in (1, 2, 3)
               for sample in samples(10 * number, MAIN, tid=20 + number, thread=f"exec-{number}")]
    page = view("convert", write_jsonl(folder / "p", samples(40, MAIN) + workers))
    assert lanes(page) == ["exec-* ×3 60.0%", "main 7 40.0%"]
    page.click(".lane .name")
    assert page.text("#summary").startswith("60 of 100 samples")
    page.press("ArrowRight", "ArrowDown", "Enter")
    assert lanes(page)[1:4] == ["exec-3 23 30.0%", "exec-2 22 20.0%", "exec-1 21 10.0%"]
    assert page.text("#summary").startswith("30 of 100 samples")
    page.click(".opener")
    assert len(lanes(page)) == 2


def test_the_lanes_shares_are_of_the_chosen_range(page):
    page.choose("#from", 900 * PERIOD / 1e9)
    assert lanes(page) == ["main 7 0.0%", "worker-1 8 50.0%", "gzip 9 50.0%"]


def test_escape_in_the_range_clears_only_the_range(page):
    page.click(".lane .name")
    page.click("#to")
    page.press("2", "Enter")
    assert address(page) == {"threads": "0", "to": "2"}
    page.press("Escape")
    assert address(page) == {"threads": "0"} and page.evaluate("to.value") == ""


def test_an_empty_range_gives_its_reason(page):
    page.choose("#from", 9)
    assert "the profile ends at 4.995 s" in page.text("#range-note")
    page.choose("#to", 2)
    assert "its end must come after its start" in page.text("#range-note")


def test_a_search_in_a_comparison_s_svg_gives_both_shares(browser, folder):
    jitstack("diff", "-o", "d.svg", write_shop(folder, "a"), write_shop(folder, "b", total=100, parse=500), cwd=folder)
    with Page(browser) as page:
        page.open(folder / "d.svg", ready="document.readyState === 'complete'").evaluate("window.prompt = () => 'parse'")
        page.press("/")
        assert page.text("#status") == '"parse" is in 20.0% → 50.0% of samples' and "CPU time" in page.text("#totals")


def framework_samples():
    filters = [java_frame(f"org.apache.catalina.Valve{depth}.invoke", 1) for depth in range(80)]
    work = java_frame("java.util.List.forEach", 2), java_frame("shop.Cart.total", 31), native_frame("memcpy")
    return samples(30, *filters, MAIN, *work) + samples(70, native_frame("start_thread"), native_frame("compile"))


def test_the_page_opens_at_your_code_under_a_framework(view, folder):
    page = view("convert", write_jsonl(folder / "p", framework_samples()))
    assert "shop.Cart.main()" in (frame_at(page, 0.9, row) for row in range(int(page.box(CANVAS)["height"] // ROW)))


def test_stacks_can_start_at_your_code(view, folder):
    page = view("convert", write_jsonl(folder / "p", framework_samples()))
    page.press("y")
    assert [frame_at(page, 0.9, depth) for depth in (1, 2, 3)] == ["shop.Cart.main()", "shop.Cart.total()", "memcpy"]
    assert [frame_at(page, 0.1, depth) for depth in (1, 2)] == ["[none of your code]", "start_thread"]
