"""FreeSurfer's volumes, with the colour table that newer versions put after the voxels."""

import math
import struct
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from ...errors import require
from ..files import damaged, report_reader_errors
from .segments import as_text
from .volume import Image, check_size, matrix_in_lps
from .voxel_streams import open_voxels, read_values

# Five scan parameters come between the voxels and the tags.
_PARAMETER_BYTES = 20
_COLOUR_TABLE, _TABLE_VERSION = 1, -2
# Old tags whose length is stored in four bytes, or not at all, rather than in eight.
_OLD_TRANSFORM, _WITHOUT_LENGTH = 30, (2, 20)


def read_mgh(path: Path) -> Image:
    mgh = require("nibabel.freesurfer.mghformat", "Reading FreeSurfer volumes")
    with report_reader_errors(path), open_voxels(path) as stream:
        header = mgh.MGHHeader(stream.read(mgh.header_dtype.itemsize), check=False)
        if header["version"] != 1:
            raise damaged(path)
        size = [int(side) for side in header["dims"]]
        check_size(path, size)
        stream.seek(header.get_data_offset())
        voxels, rest = read_values(stream, header.get_data_dtype(), math.prod(size))
        names = _table_names(BytesIO(rest[_PARAMETER_BYTES:]))
        to_physical = matrix_in_lps(header.get_affine())
        return Image(voxels.reshape(size, order="F"), to_physical, names=names)


def _table_names(tags: BytesIO) -> dict[int, str]:
    """The name of each label in a colour table among the tags. Most files have none."""

    def number(layout: str = ">i") -> int:
        return struct.unpack(layout, tags.read(struct.calcsize(layout)))[0]

    names = {}
    with suppress(struct.error, OverflowError):
        while (tag := number()) != _COLOUR_TABLE:
            if tag not in _WITHOUT_LENGTH:
                tags.read(number(">I" if tag == _OLD_TRANSFORM else ">Q"))
        if number() == _TABLE_VERSION:
            # The table's size and the name of its file come first.
            number(), tags.read(number())
            for _ in range(number()):
                value, name, _colour = number(), tags.read(number()), tags.read(16)
                names[value] = as_text(name.partition(b"\0")[0])
    return names
