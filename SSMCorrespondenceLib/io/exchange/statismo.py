"""Statismo's HDF5 format 0.9, which Scalismo reads too."""

from pathlib import Path

import numpy as np

from ... import __version__
from ...errors import require
from ...shapes import Array, Cells


def write_statismo(path: Path, mean: Array, modes: Array, variances: Array, cells: Cells) -> None:
    """Write the (N, 3) mean, orthonormal (M, N, 3) modes and (M,) variances, in LPS mm."""
    h5py = require("h5py", "Exporting to Statismo")
    kinds = {"POLYGON_MESH": cells.triangles, "LINE_MESH": cells.lines}
    kind = next((kind for kind, corners in kinds.items() if len(corners)), "POINT_SET")
    # Scalismo casts what it reads, so these must be 32-bit, and the versions must be scalars.
    datasets = {
        "version/majorVersion": np.int32(0),
        "version/minorVersion": np.int32(9),
        "model/mean": mean.ravel().astype("f4"),
        "model/pcaBasis": modes.reshape(len(modes), mean.size).T.astype("f4"),
        "model/pcaVariance": variances.astype("f4"),
        "model/noiseVariance": np.zeros(1, "f4"),
        "representer/points": mean.T.astype("f4"),
        "modelinfo/scores": np.zeros((1, 1), "f4"),
        "modelinfo/build-time": np.bytes_("unknown"),
        "modelinfo/modelBuilder-0/buildTime": np.bytes_("unknown"),
        "modelinfo/modelBuilder-0/builderName": np.bytes_(f"SSMCorrespondence {__version__}"),
    }
    if kind in kinds:
        datasets["representer/cells"] = kinds[kind].T.astype("i4")
    attributes = {"name": "itkStandardMeshRepresenter", "version": "1.0", "datasetType": kind}
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values
        for name, text in attributes.items():
            file["representer"].attrs[name] = np.bytes_(text)
        for name in ("parameters", "dataInfo"):
            file.create_group(f"modelinfo/modelBuilder-0/{name}")
