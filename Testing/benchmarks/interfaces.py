"""Seconds on the clock for each command through the command line, Python and the Slicer logic.

    python Testing/benchmarks/interfaces.py [SUBJECTS ...]

The cohort is the demo's generated one, with a seed that nothing was tuned on. Four more subjects
are new subjects. The Slicer logic runs in the test host, and includes showing the result.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import SimpleITK as sitk
from judging import timed

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scans import scan_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort


def prepare(count):
    files = write_demo_cohort("all", count + 4, seed=7)
    files = [each for each in files if each.suffix == ".gz"]
    table = Path("all/subjects.csv")
    table.write_text("".join(table.read_text().splitlines(keepends=True)[: count + 1]))
    Path("scans").mkdir()
    for seed, file in enumerate(files):
        label = sitk.ReadImage(file)
        scan = sitk.GetImageFromArray(scan_of(sitk.GetArrayFromImage(label) > 0, seed))
        scan.CopyInformation(label)
        sitk.WriteImage(scan, Path("scans", file.name))
    return table, files[count:], Path("scans", files[-1].name)


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def commands(table, new, scan):
    """Each one's name, its words, and its calls in Python and on a logic."""
    cohort, new_subjects = ssm.read_cohort(table), ssm.read_cohort(new)

    def model(folder="build"):
        return ssm.load_model(folder)

    yield "check", ["check", table], lambda: ssm.check(cohort), lambda s: s.check(table)
    yield "build", ["build", table], lambda: ssm.build(cohort), lambda s: s.build(table)
    yield (
        "fit",
        ["fit", "build", *new],
        lambda: ssm.assess(model(), new_subjects),
        lambda s: s.fit(new),
    )
    yield (
        "complete",
        ["complete", "build", *new],
        lambda: ssm.complete(model(), new_subjects),
        lambda s: s.complete(new),
    )
    yield (
        "test",
        ["test", "build", "--effect=group"],
        lambda: ssm.analyse_effect(model(), "group"),
        lambda s: s.test("group"),
    )
    yield (
        "classify",
        ["classify", "build", "--target=group"],
        lambda: ssm.classify(model(), "group"),
        lambda s: s.classify("group"),
    )
    yield (
        "export",
        ["export", "build", "--format=shapeworks"],
        lambda: ssm.export_model(model(), "shapeworks", "a"),
        lambda s: s.exportModel("shapeworks", "b"),
    )
    yield (
        "import",
        ["import", "build/points"],
        lambda: ssm.import_points(["build/points"]),
        lambda s: s.importPoints("build/points"),
    )
    timed("build", table, "--images", "scans", "--out", "scanned")
    yield (
        "segment",
        ["segment", "scanned", scan],
        lambda: ssm.segment(model("scanned"), scan),
        lambda s: (s.openModel("scanned"), s.segment(scan)),
    )


def measure(count):
    rows = []
    for name, words, in_python, on_logic in commands(*prepare(count)):
        line = timed(*words, *([] if name == "check" else ["--out", name])).wall
        rows.append((name, line, seconds(in_python), on_logic))
    return rows


def main():
    print(f"--help: {timed('--help').wall:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        measured = {}
        for count in map(int, sys.argv[1:] or ["16"]):
            (folder := Path(scratch, str(count))).mkdir()
            os.chdir(folder)
            measured[folder] = measure(count)
        # The host comes last: once Slicer is loaded, the library works on threads.
        from support import slicer_host

        widget = slicer_host.start().openPanel()
        for folder, rows in measured.items():
            os.chdir(folder)
            print(f"{folder.name} subjects: command line, Python, Slicer logic")
            for name, line, python, on_logic in rows:
                in_slicer = seconds(lambda call=on_logic: call(widget.logic))
                print(f"  {name}: {line:.1f}, {python:.1f}, {in_slicer:.1f}", flush=True)


if __name__ == "__main__":
    main()
