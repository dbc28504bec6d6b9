"""Reading the viewer's page as a user does."""

import json
from urllib.parse import parse_qsl

CANVAS, ROW = "#flame canvas", 18


def frame_at(page, across, depth):
    page.hover(CANVAS, across, (depth + 0.5) * ROW)
    return None if page.evaluate("tooltip.hidden") else page.text("#tooltip b")


def colour_at(page, across, depth):
    """Just under the frame's top edge, where there is no text."""
    return page.evaluate(f"""{{ const canvas = document.querySelector("{CANVAS}");
        [...canvas.getContext("2d").getImageData(canvas.width * {across}, {depth * ROW + 1}, 1, 1).data].slice(0, 3) }}""")


def table(page):
    return page.evaluate("[...document.querySelectorAll('#table-view tbody tr')].map((row) => "
                         "[...row.cells].map((cell) => cell.textContent))")


def section(page, title):
    """The texts of the rows under one of the panel's headings."""
    return page.evaluate(f"""{{
        const texts = [];
        let node = [...document.querySelectorAll("#panel h3")].find((each) => each.textContent === {json.dumps(title)});
        while ((node = node.nextSibling) && !node.matches("h3, #health")) texts.push(node.innerText.replace(/\\s+/g, " "));
        texts }}""")


def click_entry(page, text):
    """Clicks the panel's first button that has the text."""
    page.evaluate(f"""{{
        document.querySelector("#wanted")?.removeAttribute("id");
        const button = [...document.querySelectorAll("#panel button")]
            .find((each) => each.textContent.includes({json.dumps(text)}));
        Object.assign(button, {{ id: "wanted" }}).scrollIntoView() }}""")
    page.click("#wanted")


def lanes(page):
    return page.evaluate("[...document.querySelectorAll('.lane .name')].map((node) => node.innerText.replace(/\\n/g, '')"
                         ".replace(node.lastChild.textContent, (share) => ` ${share}`))")


def colours_in(page, canvas):
    """The opaque ones, as CSS has them."""
    return set(page.evaluate(f"""{{
        const canvas = document.querySelector({json.dumps(canvas)});
        const pixels = new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer);
        [...new Set(pixels)].filter((each) => each >>> 24 === 255)
            .map((each) => `rgb(${{each & 255}}, ${{each >> 8 & 255}}, ${{each >> 16 & 255}})`) }}"""))


def legend(page):
    return dict(zip(page.texts("#legend li"), page.evaluate(
        "[...document.querySelectorAll('#legend .swatch')].map((each) => each.style.backgroundColor)")))


def go_back(page):
    page.evaluate("new Promise((done) => { addEventListener('popstate', () => done(), { once: true }); history.back() })")


def address(page):
    return dict(parse_qsl(page.evaluate("location.hash.slice(1)")))
