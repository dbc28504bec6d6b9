"""Each writer beside `folded`, and the viewer in Chromium, on a million samples of 100,000 distinct stacks."""

import random
import statistics
import time

from measuring import medians, sample_count, show
from support import JITSTACK, run
from support.browser import Browser, Page
from support.synthetic import CODE, CONTEXT_USER, Dump, Recording

SAMPLES, STACKS, FUNCTIONS, THREADS = 1_000_000, 100_000, 10_000, 8
PID, CODE_SIZE, PERIOD = 7, 16, 5_000_000
SAMPLE, FINISHED_ROUND = 9, 68
SUMMARIES = ["svg", "html", "pprof"]
PRINT_EVERY_SAMPLE = ["firefox", "speedscope", "trace", "script", "jsonl"]
AFTER_PAINT = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
TIME_NEXT_INPUT = f"""
    window.timed = new Promise((done) => {{
        const listener = (event) => {AFTER_PAINT}.then((now) => done(now - event.timeStamp));
        for (const kind of ["pointerup", "keydown"]) addEventListener(kind, listener, {{ once: true, capture: true }});
    }}); null"""


def make_stacks(chance):
    """Leaf first. Each keeps some of an earlier one's callers and goes on its own way, as in a large program."""
    stacks = [tuple(range(12))]
    known = set(stacks)
    while len(stacks) < STACKS:
        earlier = chance.choice(stacks)
        callers = earlier[chance.randrange(min(len(earlier), 6)):]
        stack = (*chance.choices(range(FUNCTIONS), k=chance.randint(1, 8)), *callers)
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    return stacks


def write_recording(folder):
    """Kernel callchains cost the least to read, which leaves a writer nothing to hide behind."""
    chance = random.Random(1)
    dump, recording, stacks = Dump(PID), Recording().map(1, PID, size=FUNCTIONS * CODE_SIZE), make_stacks(chance)
    recording.records = bytearray(recording.records)
    for number in range(FUNCTIONS):
        module = f"module{number // 20}"
        dump.lines(1, number * CODE_SIZE, f"/app/src/{module}.js", 10 * (number % 20) + 1)
        dump.load(1, number * CODE_SIZE, f"app.{module}.Service.handleRequest{number}", CODE_SIZE)
    chosen = stacks + chance.choices(stacks, [1 / rank for rank in range(1, STACKS + 1)], k=SAMPLES - STACKS)
    chance.shuffle(chosen)
    for index, stack in enumerate(chosen):
        chain = [CONTEXT_USER, *(CODE + number * CODE_SIZE + 4 for number in stack)]
        fields = [chain[1], PID, PID + index % THREADS, 10 + index * PERIOD // THREADS, PERIOD, len(chain), *chain]
        recording.add(SAMPLE, recording.pack(f"QIIQQQ{len(chain)}Q", *fields))
        if index % 1000 == 0:
            recording.add(FINISHED_ROUND, b"")
    dump.write(folder)
    recording.write(folder)


def convert(name):
    return [JITSTACK, "convert", "-f", name, "-o", "/dev/null" if name in PRINT_EVERY_SAMPLE else f"out.{name}"]


def measure_writers(folder):
    commands = {name: convert(name) for name in ["folded", *SUMMARIES]} | {"report": [JITSTACK, "report"]}
    for group, rounds in ((commands, 3), ({name: convert(name) for name in ["folded", *PRINT_EVERY_SAMPLE]}, 1)):
        figures = medians(folder, *group.values(), rounds=rounds)
        for name, (seconds, megabytes, _) in zip(group, figures):
            show(f"{name}{', which prints every sample' * (name in PRINT_EVERY_SAMPLE)}",
                 f"{seconds / figures[0][0]:.2f}x folded", f"{seconds:.2f} s, {megabytes:.0f} MB")
    assert sample_count(folder) == SAMPLES and len((folder / "out.folded").read_text().splitlines()) == STACKS


def milliseconds_to_paint(page, action):
    page.evaluate(TIME_NEXT_INPUT)
    action()
    return page.evaluate("timed")


def measure_viewer(path):
    """Wall time. Each zoom is to a frame that has not been looked at before."""
    show("the page's size", f"{path.stat().st_size / 1e6:.1f} MB")
    opens, zooms, inversions = [], [], []
    with Browser() as browser:
        for across in (0.05, 0.2, 0.35, 0.5, 0.65):
            with Page(browser, 1600, 1000) as page:
                start = time.monotonic()
                page.open(path).evaluate(AFTER_PAINT)
                opens.append(time.monotonic() - start)
                for row in range(2, 26, 2):
                    before = page.evaluate("location.hash")
                    taken = milliseconds_to_paint(page, lambda: page.click("#flame canvas", across, 18 * row + 9))
                    zooms += [taken] * (page.evaluate("location.hash") != before)
                inversions.append(milliseconds_to_paint(page, lambda: page.press("i")))
    show("opening it, until it is painted", f"{statistics.median(opens):.2f} s", f"at worst {max(opens):.2f} s")
    for what, times in ((f"a zoom, from the click until it is painted, of {len(zooms)}", zooms), ("inverting", inversions)):
        show(what, f"{statistics.median(times):.0f} ms", f"at worst {max(times):.0f} ms")


def writers(folder):
    write_recording(folder)
    measure_writers(folder)


def viewer(folder):
    write_recording(folder)
    run(*convert("html"), cwd=folder)
    measure_viewer(folder / "out.html")


BENCHMARKS = (writers, viewer)
