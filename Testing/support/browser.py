"""Reports in headless Chromium, and what they draw.

A test module imports the fixtures `chromium` and `visit`, and `show` if it uses that.
"""

import shutil
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from SSMCorrespondenceLib.present.report.page import write_page

# A report must not need a graphics card.
WITHOUT_WEBGL = ["--disable-gpu", "--disable-3d-apis"]
# Keeps, on each canvas, the text of its latest drawing and where that went.
RECORDER = """
const {fillText, scale} = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.scale = function (...rest) {
    this.canvas.written = [];
    window.latestCanvas = this.canvas;
    scale.apply(this, rest);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
    this.canvas.written.push([text, x, y]);
    fillText.call(this, text, x, y, ...rest);
};
"""
SETTLED = "await new Promise(requestAnimationFrame);"


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=WITHOUT_WEBGL)


@pytest.fixture
def visit(chromium):
    """Opens a report and waits for its figures. An error or a request then fails the test."""
    context = chromium.new_context(viewport={"width": 1280, "height": 860}, offline=True)
    context.set_default_timeout(120_000)
    context.add_init_script(RECORDER)
    faults = []

    def open_report(path):
        page, address = context.new_page(), path.absolute().as_uri()
        own = (address, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        assert not faults
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    context.close()
    assert not faults


@pytest.fixture
def show(visit, tmp_path):
    """Writes a `Page` and opens it. Its charts, whose library is slow to load, only if asked."""

    def write_and_visit(page, charts=False):
        sections = [
            replace(each, blocks=[e for e in each.blocks if charts or e.kind != "chart"])
            for each in page.sections
        ]
        path = tmp_path / "report.html"
        write_page(replace(page, sections=sections), path, name="Zoë's study", overwrite=True)
        return visit(path)

    return write_and_visit


def canvas_of(page, title):
    """The first canvas of the figure or section with this title."""
    heading = page.get_by_role("heading", name=title, exact=True)
    return page.locator("figure, section").filter(has=heading).last.locator("canvas").first


def written(canvas):
    """Each text on a canvas, with the x and y of its first use."""
    texts = canvas.evaluate(f"async (canvas) => {{ {SETTLED} return canvas.written; }}")
    return {text: (x, y) for text, x, y in reversed(texts)}


def pixels(canvas, legend=0):
    """(H, W, 3) of a canvas at the page's size, without so many rows of its `legend`."""
    script = f"""async (canvas) => {{
        {SETTLED}
        const [width, height] = [canvas.clientWidth, canvas.clientHeight];
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(canvas, 0, 0, width, height);
        const {{data}} = context.getImageData(0, 0, width, height), parts = [];
        for (let at = 0; at < data.length; at += 8192) {{
            parts.push(String.fromCharCode.apply(null, data.subarray(at, at + 8192)));
        }}
        return [height, btoa(parts.join(""))];
    }}"""
    height, data = canvas.evaluate(script)
    image = np.frombuffer(b64decode(data), np.uint8).reshape(height, -1, 4)
    return image[: height - legend, :, :3].astype(int)


def reds_and_blues(image):
    """(H, W) masks of the clearly red and the clearly blue pixels of an (H, W, 3) image."""
    warmth = image[..., 0] - image[..., 2]
    return warmth > 50, warmth < -50


def printed(page):
    """The page as a PDF: each sheet's (H, W, 3) image, and all the text."""
    import pypdfium2

    sheets = list(pypdfium2.PdfDocument(page.pdf(format="A4")))
    images = [each.render(rev_byteorder=True).to_numpy()[..., :3].astype(int) for each in sheets]
    return images, " ".join(each.get_textpage().get_text_range() for each in sheets)
