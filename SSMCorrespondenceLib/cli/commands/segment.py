"""Find a model's structure in new scans.

The model must have been built with --images. For each scan, writes a label
volume on the scan's own grid, the corresponding points and their scores, and a
confidence. A low confidence means that the search may have failed.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output, add_workers, workers_from
from ..console import Console
from ..inputs import print_passed_over


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = "Scans or 2D images, or folders of them."
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE", help=about)
    add_output(parser)
    group = parser.add_argument_group("search")
    where = group.add_mutually_exclusive_group()
    about = "X Y Z of a point inside the structure, in LPS mm. Default: the scan's centre."
    where.add_argument("--start", nargs="+", type=float, metavar="MM", help=about)
    about = "X Y Z X Y Z of opposite corners of a box around the structure, in LPS mm."
    where.add_argument("--region", nargs="+", type=float, metavar="MM", help=about)
    about = "A folder of landmark files named after the scans, which say where to start in each."
    where.add_argument("--starts", type=Path, metavar="FOLDER", help=about)
    about = (
        "Which side of the body to look for. Choose never for the side that the model shows, "
        "always for the opposite side, or auto to try both. Default: auto."
    )
    group.add_argument("--mirror", choices=("auto", "never", "always"), default="auto", help=about)
    about = "Search with principal (pca) or independent (ica) modes. Default: pca."
    group.add_argument("--modes", choices=("pca", "ica"), default="pca", help=about)
    about = (
        "Allow only shapes that the model's modes can make. By default, the surface may also move "
        "smoothly away from them to follow the image."
    )
    group.add_argument("--no-mrf", dest="mrf", action="store_false", help=about)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...model import load_model
    from ...pipeline.segment import scans_for, segment
    from ...present.segment_results import write_segmentations

    out, overwrite, report = arguments.out, arguments.overwrite, arguments.report
    inputs = [arguments.model, *arguments.images, *filter(None, [arguments.starts])]
    check_output_folder(out, inputs, overwrite)
    names = ("start", "region", "starts", "mirror", "modes", "mrf")
    how = {name: getattr(arguments, name) for name in names}
    workers = workers_from(arguments, console.progress, cache=False)
    model = load_model(arguments.model)
    scans = scans_for(model, arguments.images)
    print_passed_over(console, scans.passed_over)
    found = segment(model, scans, workers, **how)
    summary = write_segmentations(
        found,
        out,
        overwrite,
        report,
        inputs=inputs,
        progress=console.progress,
        passed_over=scans.passed_over,
    )
    print_summary(console, summary, out, report)
