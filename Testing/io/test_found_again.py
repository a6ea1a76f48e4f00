"""A model's subjects are traced back to their files, whatever those are called."""

import numpy as np
import pytest
import tifffile
from support.dicom_files import write_segmentation
from support.input_files import write_volume

from SSMCorrespondenceLib.analyse.transfer.surface_files import MISSING, find_surface_files
from SSMCorrespondenceLib.io.cohorts.structures import file_hashes
from SSMCorrespondenceLib.model import Member
from SSMCorrespondenceLib.runtime.workers import Workers
from SSMCorrespondenceLib.shapes import Subject

BALL = np.uint8(np.linalg.norm(np.indices((12, 12, 12)).T - 5.5, axis=3) < 5)


def slices(path):
    path.mkdir()
    for number, pixels in enumerate(BALL):
        tifffile.imwrite(path / f"{number}.tif", pixels)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.tif", lambda path: tifffile.imwrite(path, BALL)),
        ("SEG.1.2.840", lambda path: write_segmentation(path, [("a", BALL > 0)], np.eye(4))),
        ("slices", slices),
        ("a.mhd", lambda path: write_volume(path, BALL)),
    ],
)
def test_a_source_is_found_where_it_was_and_where_it_was_moved(tmp_path, name, write):
    (tmp_path / "old").mkdir()
    write(path := tmp_path / "old" / name)
    members = [Member("a", np.eye(3), files=file_hashes(Subject("a", (path,))))]
    assert find_surface_files(members, [], [], Workers(1)) == [((path,), "")]
    moved = path.parent.rename(tmp_path / "new")
    assert find_surface_files(members, [], [], Workers(1)) == [((), MISSING)]
    assert find_surface_files(members, [tmp_path], [], Workers(1)) == [((moved / name,), "")]
