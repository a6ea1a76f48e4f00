"""Seconds on the clock for each command through the command line, Python and the Slicer logic.

    python Testing/benchmarks/interfaces.py [SUBJECTS ...]

The cohort is the demo's generated one, with a seed that nothing was tuned on. Four more subjects
are new subjects. The Slicer logic runs in the test host, and includes showing the result.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import SimpleITK as sitk
from judging import timed

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.scans import scan_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.runtime import executors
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
    """Each one's words, and its calls in Python and on a logic."""
    cohort, new_subjects = ssm.read_cohort(table), ssm.read_cohort(new)

    def model(folder="build"):
        return ssm.load_model(folder)

    yield ["check", table], lambda: ssm.check(cohort), lambda s: s.check(table)
    yield ["build", table], lambda: ssm.build(cohort), lambda s: s.build(table)
    yield ["report", "build"], None, lambda s: s.startReport(out="page").wait()
    yield ["fit", "build", *new], lambda: ssm.assess(model(), new_subjects), lambda s: s.fit(new)
    yield (
        ["complete", "build", *new],
        lambda: ssm.complete(model(), new_subjects),
        lambda s: s.complete(new),
    )
    yield (
        ["test", "build", "--effect=group"],
        lambda: ssm.analyse_effect(model(), "group"),
        lambda s: s.test("group"),
    )
    yield (
        ["classify", "build", "--target=group"],
        lambda: ssm.classify(model(), "group"),
        lambda s: s.classify("group"),
    )
    (classifier,) = Path("classify").glob("classifier.*")
    yield (
        ["predict", classifier, "fit"],
        lambda: ssm.predict(ssm.load_classifier(classifier), "fit"),
        lambda s: s.predict(),
    )
    yield (
        ["map", "build", "--map=area"],
        lambda: ssm.subject_maps(model(), "area"),
        lambda s: s.map("area"),
    )
    yield (
        ["suggest", "build"],
        lambda: ssm.suggest_subjects(model()),
        lambda s: s.suggestSubjects(5),
    )
    Path("marks").mkdir()
    for member in model().members[:5]:
        np.savetxt(f"marks/{member.name}.txt", member.points[::100])
    yield (
        ["carry", "build", "marks"],
        lambda: ssm.carry(model(), "marks"),
        lambda s: s.carry("marks"),
    )
    yield ["measure", "build"], lambda: ssm.measure(model()), lambda s: s.measure()
    yield (
        ["instance", "build", "--smooth", "--out=a.stl"],
        lambda: ssm.instance(model(), smooth=True).save("b.stl"),
        lambda s: s.instance("c.stl", smooth=True),
    )
    yield (
        ["export", "build", "--format=shapeworks"],
        lambda: ssm.export_model(model(), "shapeworks", "a"),
        lambda s: s.exportModel("shapeworks", "b"),
    )
    plane = write_plane(model().mean)
    yield (
        ["remodel", "build", "--region", plane, "--from=mean"],
        lambda: ssm.remodel(model(), region=plane, source="mean"),
        lambda s: s.remodel(region=plane, source="mean"),
    )
    yield (
        ["import", "build/points"],
        lambda: ssm.import_points(["build/points"]),
        lambda s: s.importPoints("build/points"),
    )
    yield (
        ["validate", table, "--folds=2"],
        lambda: ssm.validate(cohort, folds=2),
        lambda s: s.validate(table, folds=2),
    )
    yield (
        ["compare", table, "--methods", "blend", "even"],
        lambda: ssm.compare(cohort, ["blend", "even"]),
        lambda s: s.compare(table, ["blend", "even"]),
    )
    timed("build", table, "--images", "scans", "--out", "scanned")
    yield (
        ["segment", "scanned", scan],
        lambda: ssm.segment(model("scanned"), scan),
        lambda s: (s.openModel("scanned"), s.segment(scan)),
    )


def write_plane(mean):
    """A markups file of a plane across the middle of the mean's longest axis."""
    normal = np.linalg.svd(mean - mean.mean(0), full_matrices=False)[2][0]
    plane = {"center": mean.mean(0).tolist(), "normal": normal.tolist()}
    markups = [{"type": "Plane", "coordinateSystem": "LPS", **plane}]
    (path := Path("plane.mrk.json")).write_text(json.dumps({"markups": markups}))
    return path


def measure(count):
    rows, (table, new, scan) = [], prepare(count)
    for words, in_python, on_logic in commands(table, new, scan):
        name = words[0]
        out = [] if name in ("check", "suggest", "instance") else ["--out", name]
        rows.append(
            (
                name,
                timed(*words, *out, memory=False).wall,
                in_python and seconds(in_python),
                on_logic,
            )
        )
    # Scripts on Windows and macOS spawn their workers. Embedded Python has threads.
    for method in ("spawn", None):
        with patch.object(executors, "start_method", return_value=method):
            took = seconds(lambda: ssm.build(table))
        print(f"{count} subjects, build in Python with {method or 'threads'}: {took:.1f}")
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
                print(f"  {name}: {line:.1f}, {python or np.nan:.1f}, {in_slicer:.1f}", flush=True)


if __name__ == "__main__":
    main()
