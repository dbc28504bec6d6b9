"""Waits, allocations and live objects, in the viewer and in the SVG."""

import pytest
from support import jitstack
from support.browser import Page
from support.profiles import CART_SOURCE, PERIOD, java_frame, samples, write_jsonl
from support.viewer import click_entry, colour_at, colours_in, frame_at, lanes, legend, section, table

pytestmark = pytest.mark.xdist_group("viewer")
SECOND, MEGABYTE = 10 ** 9, 10 ** 6
MAIN = java_frame("shop.Cart.main", 10)


def at(second, name, line, **fields):
    return samples(1, MAIN, java_frame(f"shop.Cart.{name}", line), time=round((1 + second) * SECOND), **fields)


def wait(second, seconds, kind, name, line, **fields):
    return at(second, name, line, event="off-cpu", wait=kind, weight=seconds * SECOND, **fields)


def write_service(folder, name="p", garbage=300):
    """20 seconds. The main thread runs for one, and then waits for a lock, in two pieces, and for I/O."""
    (folder / "shop").mkdir(exist_ok=True)
    (folder / "shop/Cart.java").write_text(CART_SOURCE)
    made = [sample for i in range(200) for sample in at(i * PERIOD / SECOND, "total", 31)]
    made += wait(1, 2, "lock", "pay", 40) + wait(3, 10, "lock", "pay", 40) + wait(13, 7, "io", "load", 50)
    made += wait(0, 20, "idle", "take", 60, tid=8, thread="worker")
    memory = {"weight": MEGABYTE, "objects": 1000}
    for i in range(garbage):
        made += at(i / garbage, "label", 70, event="alloc", type="byte[]", **memory)
    for second in [0] * 75 + [18] * 25:
        for event in "alloc", "live":
            made += at(second, "keep", 80, event=event, type="shop.Order", **memory)
    return write_jsonl(folder / name, made)


@pytest.fixture
def service(view, folder):
    return view("convert", write_service(folder))


def test_the_page_switches_between_wall_clock_cpu_and_waiting_time(service):
    assert service.texts("#event option") == ["Wall-clock time", "CPU time", "Waiting time", "Allocations", "Live objects"]
    assert service.text("#summary") == "20.0 s of wall-clock time"
    assert section(service, "Kinds of time") == ["60.0% Lock 12.0 s", "35.0% I/O 7.00 s", "5.0% Running 1.00 s"]
    service.press("e")
    assert service.text("#summary") == "200 samples of cpu-clock, 1.00 s of CPU time"
    service.press("e")
    assert service.text("#summary") == "19.0 s of waiting time"
    assert section(service, "Where your code waits")[0] == "63.2% Cart.java:40 Cart.pay 12.0 s statement40(); lock"


def test_idle_waits_are_left_out_unless_asked_for(service):
    assert lanes(service) == ["main 7 100.0%", "worker 8 0.0%"] and service.text("#idle-time") == "20.0 s"
    service.click("#idle")
    assert service.text("#summary") == "40.0 s of wall-clock time" and frame_at(service, 0.1, 3) == "[idle]"


@pytest.mark.parametrize("option, time", [("--idle", "40.0 s"), ("--wait=idle", "21.0 s")])
def test_the_page_opens_with_idle_waits_if_they_were_asked_for(view, folder, option, time):
    assert view("convert", option, write_service(folder)).text("#summary") == f"{time} of wall-clock time"


def test_the_flame_graph_and_the_timeline_have_the_kinds_of_waits(service):
    colours = legend(service)
    assert list(colours) == ["Lock", "I/O", "Running"] and set(colours.values()) <= colours_in(service, ".plot canvas")
    assert [frame_at(service, across, 3) for across in (0.1, 0.8, 0.99)] == ["[lock]", "[io]", None]
    assert "rgb({}, {}, {})".format(*colour_at(service, 0.8, 2)) == colours["I/O"]
    click_entry(service, "I/O")
    assert service.text("#summary") == "7.00 s of 20.0 s of wall-clock time"


def test_a_wait_is_joined_from_its_pieces_and_cut_to_the_range(service):
    assert section(service, "Longest waits")[0] == "12.0 s Lock at Cart.java:40 main 7, from 1.000 s"
    service.choose("#from", 11)
    service.choose("#to", 16)
    assert section(service, "Kinds of time") == ["60.0% I/O 3.00 s", "40.0% Lock 2.00 s"]


def test_allocations_are_in_bytes_and_have_types(service):
    service.choose("#event", "alloc")
    assert service.text("#summary") == "400 MB of allocations, 400,000 objects, 20.0 MB/s"
    assert section(service, "Types") == ["75.0% byte[] 300,000 objects 300 MB", "25.0% Order 100,000 objects 100 MB"]
    assert frame_at(service, 0.1, 3) == "byte[]" and "75.0%, 300 MB" in service.text("#tooltip")
    click_entry(service, "Cart.java:70")
    assert service.texts("#source-view .chosen td")[1] == "300 MB   75.0%"
    service.press("2")
    assert table(service)[0][:3] == ["300 MB   75.0%", "300 MB   75.0%", "Cart.label"]


def test_live_objects_have_their_age(service):
    service.choose("#event", "live")
    assert section(service, "What your code keeps alive")[0].endswith(" keeps growing; 15.5 s old; Order")
    assert section(service, "Age at the end") == ["75.0% 10 s to 1 min 75.0 MB", "25.0% 1 s to 10 s 25.0 MB"]
    click_entry(service, "1 s to 10 s")
    assert service.text("#summary").startswith("25.0 MB of 100 MB of live objects")


def test_a_comparison_switches_between_its_events(view, folder):
    page = view("diff", "--absolute", write_service(folder, "a"), write_service(folder, "b", garbage=700))
    assert section(page, "By self time") == ["No function changed beyond noise."]
    click_entry(page, "400 MB → 800 MB")
    assert "400 MB → 800 MB" in page.text("#summary") and page.text("#panel .entry").startswith("+100.0Cart.label")


def test_the_svg_switches_between_events(browser, folder):
    def shown():
        return page.evaluate("[...document.querySelectorAll('.frame:not(.event)')].filter((node) => !node.style.display)"
                             ".map((node) => node.firstChild.textContent)")

    jitstack("convert", "-o", "p.svg", write_service(folder), cwd=folder)
    with Page(browser) as page:
        page.open(folder / "p.svg", ready="document.readyState === 'complete'").evaluate("window.prompt = () => 'pay'")
        assert page.texts(".event text") == ["alloc", "cpu-clock", "live", "off-cpu", "wall"]
        assert "[lock] (12.0 s, 60.00%)" in shown() and not any("idle" in title for title in shown())
        page.press("/")
        assert page.text("#status") == '"pay" is in 60.0% of wall'
        page.click(".event rect")
        assert "byte[] (300 MB, 75.00%)" in shown() and page.text("#status") == '"pay" is in 0.0% of alloc'


def test_samples_are_grouped_and_chosen_by_their_labels(view, folder):
    work = MAIN, java_frame("shop.Cart.total", 31)
    page = view("convert", write_jsonl(folder / "p", [
        *samples(60, *work, labels={"route": "/orders"}), *samples(30, *work, labels={"route": "/users"}),
        *samples(10, MAIN)]))
    assert section(page, "By route") == ["60.0% /orders", "30.0% /users", "10.0% None"]
    page.choose("#split", "label.route")
    assert [frame_at(page, across, 1) for across in (0.1, 0.7, 0.95)] == ["route=/orders", "route=/users", "[no route]"]
    click_entry(page, "/users")
    assert page.text("#summary").startswith("30 of 100 samples") and page.text("#label") == "route: /users ×"


def test_the_timeline_and_the_range_have_clock_times(view, folder):
    start = 1_772_373_730 * SECOND
    page = view("convert", write_jsonl(folder / "p", [
        sample for second in range(21) for sample in at(second, "total", 31, unix_time=start + second * SECOND)]))
    page.call("Emulation.setTimezoneOverride", timezoneId="UTC")
    page.click("#clock")
    page.choose("#from", 2.5)
    assert page.text("#range-note") == "14:02:12.500–14:02:30.000"
    assert page.texts("#axis span")[1:3] == ["14:02:10", "14:02:12"]
    assert page.text("#started").startswith("from 2026-03-0")
