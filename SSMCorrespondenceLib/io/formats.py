"""What a file's name says about it."""

from pathlib import Path

NIFTI = (".nii.gz", ".nii")
GIPL = (".gipl.gz", ".gipl")
NRRD = (".seg.nrrd", ".seg.nhdr", ".nrrd", ".nhdr")
METAIMAGE = (".mha", ".mhd")
MGH = (".mgz", ".mgh")
VOLUMES = (*NIFTI, *NRRD, *METAIMAGE, *GIPL, *MGH)
PICTURES = (".png", ".tif", ".tiff")

VTK_MESHES = (".vtk", ".vtp", ".vtu", ".stl", ".obj")
FREESURFER = (".pial", ".white", ".smoothwm", ".inflated", ".orig", ".surf")
GIFTI = (".surf.gii", ".gii")
MESHES = (*VTK_MESHES, ".ply", ".off", ".meta", ".pts", *GIFTI, *FREESURFER)

TEXT = (".csv", ".tsv", ".txt", ".xy", ".xyz")
WORKBOOKS = (".xlsx", ".xlsm")
MARKUPS = (".mrk.json", ".json")
OUTLINES = (*TEXT, *WORKBOOKS, *MARKUPS, ".fcsv", ".tps")
LANDMARKS = (*MARKUPS, ".fcsv", *TEXT, *WORKBOOKS, ".pts")

_LONGEST_FIRST = sorted((*VOLUMES, *PICTURES, *MESHES, *OUTLINES), key=len, reverse=True)


def extension(path: Path) -> str:
    """The whole extension in lower case, or "" if it is not that of a known format."""
    name = path.name.lower()
    return next((ending for ending in _LONGEST_FIRST if name.endswith(ending)), "")


def stem(path: Path) -> str:
    """The file's name without its extensions.

    >>> stem(Path("sub.01.NII.gz")), stem(Path("liver.seg.nrrd"))
    ('sub.01', 'liver')
    """
    return path.name[: -len(ending)] if (ending := extension(path)) else path.stem
