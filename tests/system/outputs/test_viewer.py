"""The viewer, in real Chromium. Leaving a page checks that it logged no error and made no network request."""

import pytest
from support import jitstack
from support.browser import CONTROL, Page
from support.profiles import (build_example, document, native_frame, samples, shop_samples, uneven_samples, write_hostile,
                              write_jsonl, write_shop)
from support.synthetic import Recording
from support.viewer import CANVAS, ROW, colour_at, frame_at, legend, table

pytestmark = pytest.mark.xdist_group("viewer")


def test_zooming_with_the_mouse_and_going_back(page):
    assert [frame_at(page, across, 3) for across in (0.1, 0.7)] == ["shop.Cart.total()", "shop.Cart.label()"]
    page.click(CANVAS, 0.1, 3.5 * ROW)
    assert frame_at(page, 0.95, 3) == "shop.Cart.total()" and page.text("#panel h2") == "shop.Cart.total()"
    assert "40.0%, 400 samples" in page.text("#tooltip")
    page.evaluate("history.back()")
    page.wait_for("document.querySelector('#reset-zoom').hidden")
    assert frame_at(page, 0.7, 3) == "shop.Cart.label()"


def test_the_keyboard_alone_reaches_everything(page):
    page.press("1", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert page.text("#panel h2") == "shop.Cart.parse()"
    page.press("Escape", "2", "ArrowDown")
    assert page.text("#table-view .chosen").startswith("20.0%20.0%Cart.parse")
    page.press("3")
    assert page.text("#source-view .chosen").endswith("statement50();")
    page.press("?")
    assert page.evaluate("help.open")


def test_search_gives_the_matched_share_and_marks_the_frames(page):
    before = colour_at(page, 0.1, 3)
    page.press("r", "/", *"total|ship")
    assert page.text("#matched") == "55.0% of samples match" and colour_at(page, 0.1, 3) != before
    page.press("(")
    assert page.text("#matched") == "0.0% of samples match"
    assert page.text("#search-hint").startswith("Not a regular expression")


def test_the_inverted_view_starts_from_the_leaves(page):
    page.click("#inverted")
    assert [frame_at(page, 0.1, depth) for depth in (1, 2)] == ["shop.Cart.total()", "shop.Cart.main()"]


def test_plumbing_managed_frames_and_splits(page):
    page.press("p")
    assert frame_at(page, 0.1, 2) == "call_stub"
    page.choose("#frames", "managed")
    page.choose("#split", "both")
    assert frame_at(page, 0.1, 2) == "shop.Cart.total (Cart.java:31) [c2]()"


def test_colours_tell_runtimes_and_kinds_apart_as_the_legend_says(page):
    colours = legend(page)
    for name, place in {"Native": (0.1, 1), "JVM, interpreted": (0.1, 2), "JVM, compiled": (0.1, 3),
                        "JVM, inlined": (0.65, 4), "Kernel": (0.77, 5)}.items():
        assert colours[name] == "rgb({}, {}, {})".format(*colour_at(page, *place))
    assert len(set(colours.values())) == len(colours)


def test_a_range_of_the_timeline_and_threads_and_processes_filter(page):
    page.drag(page.point(".plot", 0.45), page.point(".plot", 0.55))
    assert 98 <= int(page.text("#summary").split()[0]) <= 102 and frame_at(page, 0.9, 3) == "shop.Cart.parse()"
    page.click("#clear")
    page.click(".lane:nth-child(2) button")
    assert page.text("#summary").startswith("150 of 1,000 samples")
    page.click(".lane:nth-child(3) button", modifiers=CONTROL)
    assert page.text("#summary").startswith("200 of 1,000 samples")
    page.choose("#pid", "9")
    assert page.text("#summary").startswith("50 of 1,000 samples") and frame_at(page, 0.5, 1) == "compress"


def test_events_are_shown_one_at_a_time(view, folder):
    page = view("convert", write_jsonl(folder / "p", shop_samples() + samples(7, native_frame("touch"), event="faults")))
    assert page.text("#summary").startswith("1,000 samples of cpu-clock")
    page.choose("#event", "faults")
    assert page.text("#summary") == "7 samples of faults" and frame_at(page, 0.5, 1) == "touch"


def test_a_recording_with_no_samples_has_a_page_that_says_so(view, folder):
    page = view("convert", Recording().map(1, 7).write(folder))
    page.press(*"23i1")
    assert page.text("#summary") == "0 samples" and "record for longer" in page.text("#health")


def test_a_stack_of_600000_frames(view, folder):
    (folder / "deep").write_text("down;" * 600000 + "leaf 1")
    page = view("convert", "deep", fragment="#inverted=1")
    assert [frame_at(page, 0.5, depth) for depth in (1, 2)] == ["leaf", "down"]
    assert page.wait_for("document.querySelector('#panel .entry')?.textContent") == "100.0%leaf"


def test_the_table_sorts_and_shows_tiers_callers_and_callees(page):
    page.click("[data-tab=table]")
    assert table(page)[:2] == [["40.0%", "40.0%", "Cart.total", "c2 75%, c1 25%", "Cart.java"],
                               ["20.0%", "20.0%", "Cart.parseinterpreted", "interpreted", "Cart.java"]]
    page.click("[data-key=total]")
    assert [row[1:3] for row in table(page)[:2]] == [["92.0%", "start_thread"], ["80.0%", "Cart.main"]]
    page.click("#table-view tbody tr:nth-child(2)")
    assert page.texts("#panel button.entry")[-4:] == ["100.0%start_thread", "50.0%Cart.total", "25.0%Cart.parse",
                                                      "25.0%Cart.label"]


def test_one_click_leads_to_the_hottest_line_in_its_source(page):
    page.click("#panel button.entry")
    assert page.texts("#source-view .chosen td") == [*["300   30.0%"] * 3, "31", "statement31();"]


def test_no_source_leaves_the_source_out(view, folder):
    page = view("convert", "--no-source", write_shop(folder), fragment="#tab=source")
    assert "statement" not in page.text("#source-view") and page.texts("#source-view .chosen td")[3] == "31"


def test_approximate_and_truncated_stacks_are_visibly_so(page):
    assert page.text("#health-button") == "Health: 3.0% approximate, 3.0% truncated"
    assert "30 stacks (3.0%) are truncated" in page.text("#health") and frame_at(page, 0.99, 1) == "[truncated]"
    assert frame_at(page, 0.99, 2) == "shop.Cart.ship()" and "inferred" in page.text("#tooltip")
    assert len({tuple(colour_at(page, 0.98 + step / 1000, 2)) for step in range(10)}) > 1, "it is not hatched"


def test_the_fragment_restores_the_view(page, browser, folder):
    page.press("t", "i", "/", *"Cart", "Enter")
    page.click(CANVAS, 0.5, 1.5 * ROW)
    page.choose("#to", "3")
    with Page(browser) as other:
        other.open(folder / "p.html", page.evaluate("location.hash"))
        assert other.evaluate("document.documentElement.dataset.theme") == "dark"
        assert other.texts("#summary, #matched, #panel h2") == page.texts("#summary, #matched, #panel h2")
        assert frame_at(other, 0.02, 1) == "shop.Cart.parse()"


def test_a_nonsensical_fragment_does_no_harm(view, folder):
    page = view("convert", write_shop(folder), fragment="#zoom=9e9.x&function=-1&place=1e9&tab=no&sort=%22&from=x&split=7")
    assert frame_at(page, 0.1, 3) == "shop.Cart.total()"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_narrow_window_needs_no_sideways_scrolling_and_the_theme_follows_the_system(browser, folder, scheme):
    jitstack("convert", "-o", "p.html", write_shop(folder), cwd=folder)
    with Page(browser, 360, 700, scheme) as page:
        page.open(folder / "p.html")
        assert page.evaluate("document.documentElement.dataset.theme") == scheme
        for key in "123":
            page.press(key)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("command", [["convert"], ["diff", ".", "."]])
def test_hostile_names_stay_text(view, folder, command):
    write_hostile(folder)
    page = view(*command)
    shown = "</script>]]><b a=\"'&;␊␛[2J\ufffd\U0001f600"
    assert frame_at(page, 0.5, 1) == shown
    page.click(CANVAS, 0.5, 1.5 * ROW)
    page.press("3", "2")
    assert shown in table(page)[0] and page.text("#panel h2") == shown and not page.texts("b[a]")


def test_a_comparison_judges_as_the_table_does(view, folder):
    pair = write_shop(folder, "a.jsonl"), write_shop(folder, "b.jsonl", total=100, parse=500)
    page, first = view("diff", *pair), document("diff", *pair)["self"][0]
    assert frame_at(page, 0.1, 3) == "shop.Cart.parse()"
    assert f"20.0% → 50.0%: +30.0, beyond the noise of ±{first['noise']:.1f}" in page.text("#tooltip")
    (red, _, blue), (other_red, _, other_blue) = colour_at(page, 0.1, 3), colour_at(page, 0.45, 3)
    assert red > blue and other_red < other_blue
    page.press("2")
    assert table(page)[0][0] == "+30.0" and table(page)[1][0].startswith("≈")


def test_shares_are_by_weight(view, folder):
    page = view("convert", write_jsonl(folder / "p.jsonl", uneven_samples()))
    assert frame_at(page, 0.85, 2) == "a.B.heavy()" and "90.0%, 900 samples" in page.text("#tooltip")
    page.choose("#to", "3")
    assert page.text("#summary") == "75 of 1,000 samples of cpu-clock, 0.38 s of CPU time"


def test_a_comparison_of_unequal_weights_has_the_noise_of_the_table(view, folder):
    pair = write_jsonl(folder / "a", uneven_samples()[:830]), write_jsonl(folder / "b", uneven_samples())
    page, first = view("diff", *pair), document("diff", *pair)["self"][0]
    assert frame_at(page, 0.1, 2) == "a.B.heavy()"
    assert f"+{first['change']:.1f}, beyond the noise of ±{first['noise']:.1f}" in page.text("#tooltip")
    page.press("2")
    assert f"±{first['noise']:.1f}" in page.evaluate("document.querySelector('#table-view td').title")


def test_folded_stacks_have_a_page_with_no_timeline(view, folder):
    (folder / "stacks").write_text("main;parse 3\nmain;total 5\n")
    page = view("convert", "stacks")
    assert page.evaluate("timeline.hidden") and frame_at(page, 0.1, 2) == "total"


def test_a_real_recording_shows_what_the_report_says_and_its_idle_time(view, folder, sampling):
    jitstack("record", "--", *build_example(folder, "shop.rb", (1, "sleep 0.3")), 0.7, cwd=folder)
    page, report = view("convert", fragment="#tab=table"), document("report", cwd=folder)
    assert page.text("#summary").startswith(f"{report['samples']:,} samples") and "Not running" in page.text("#axis")
    shares = [float(share.rstrip("%")) for share in (table(page)[0][0], page.text("#panel .entry .number"))]
    weights = [report["functions"][0]["self_weight"], report["lines"][0]["weight"]]
    assert shares == pytest.approx([100 * weight / report["weight"] for weight in weights], abs=0.051)
