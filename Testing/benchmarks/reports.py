"""The size of a model's report, and the CPU seconds to write it and to open it in Chromium.

python Testing/benchmarks/reports.py [SUBJECTS]...
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from playwright.sync_api import sync_playwright
from support.browser import WITHOUT_WEBGL
from support.models import blobs
from support.studies import study_model

from SSMCorrespondenceLib import evaluate, independent_modes, judge
from SSMCorrespondenceLib.present.pages.build import model_page
from SSMCorrespondenceLib.present.report.page import write_page


def measure(subjects, browser, path):
    random = np.random.default_rng(0)
    group, age = random.integers(2, size=subjects), random.normal(60, 10, subjects)
    model = study_model(*blobs(subjects, 1024, modes=60), group=group, age=age)
    # A build needs these for its other files too.
    evaluation, independent = evaluate(model), independent_modes(model)
    verdicts, start = judge(model, evaluation), time.process_time()
    page = model_page(model, evaluation, verdicts, independent=independent)
    write_page(page, path, overwrite=True)
    writing = time.process_time() - start
    with browser.new_context() as context:
        tab = context.new_page()
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-ready]")
        tools = context.new_cdp_session(tab)
        tools.send("Performance.enable")
        used = {e["name"]: e["value"] for e in tools.send("Performance.getMetrics")["metrics"]}
    print(
        f"{subjects} subjects: {path.stat().st_size / 1e6:.1f} MB, written in {writing:.2f} CPU s, "
        f"opened in {used['ProcessTime']:.1f} CPU s"
    )


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=WITHOUT_WEBGL)
        for subjects in map(int, sys.argv[1:] or [21, 130, 1000]):
            measure(subjects, browser, Path(folder) / "report.html")
