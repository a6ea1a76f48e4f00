"""What a file's name says about it."""

from functools import lru_cache
from pathlib import Path

from ..errors import InputError

NIFTI = (".nii.gz", ".nii")
GIPL = (".gipl.gz", ".gipl")
NRRD = (".seg.nrrd", ".seg.nhdr", ".nrrd", ".nhdr")
METAIMAGE = (".mha", ".mhd")
MGH = (".mgz", ".mgh")
DICOM = (".dcm", ".dicom")
VOLUMES = (*NIFTI, *NRRD, *METAIMAGE, *GIPL, *MGH, *DICOM)
PICTURES = (".png", ".tif", ".tiff", ".ome.tif", ".ome.tiff")

VTK_MESHES = (".vtk", ".vtp", ".vtu")
FREESURFER = (".pial", ".white", ".smoothwm", ".inflated", ".orig", ".surf")
GIFTI = (".surf.gii", ".gii", ".surf.gii.gz", ".gii.gz")
MESHES = (*VTK_MESHES, ".stl", ".obj", ".ply", ".off", ".meta", ".pts", *GIFTI, *FREESURFER)

TEXT = (".csv", ".tsv", ".txt", ".xy", ".xyz")
WORKBOOKS = (".xlsx", ".xlsm")
MARKUPS = (".mrk.json", ".json")
OUTLINES = (*TEXT, *WORKBOOKS, *MARKUPS, ".fcsv", ".tps")
LANDMARKS = (*MARKUPS, ".fcsv", *TEXT, *WORKBOOKS, ".pts")

WITH_COMPANIONS = (".mhd", ".nhdr", ".pts")
PHOTOGRAPHS = (".jpg", ".jpeg", ".bmp", ".gif")

_VIA_SLICER = "Open it in 3D Slicer, and save it as .nrrd."
_VIA_MESHLAB = "Open it in MeshLab or Blender, and export it as .ply or .stl."
_UNREAD = {
    (".am", ".amiramesh", ".hx"): (
        "an Amira or Avizo file",
        "Export the label field from there as NIfTI, or as a 3D TIFF.",
    ),
    (".hdr", ".img", ".img.gz"): ("half of an Analyze or NIfTI pair", _VIA_SLICER),
    (".mnc", ".mnc.gz"): ("a MINC volume", "Convert it to NIfTI with mnc2nii."),
    (".brik", ".brik.gz", ".head"): ("an AFNI volume", "Convert it with 3dAFNItoNIFTI."),
    (".par", ".rec"): ("a Philips PAR/REC scan", "Convert it to NIfTI with dcm2niix."),
    (".mif", ".mif.gz"): ("an MRtrix volume", "Convert it to NIfTI with mrconvert."),
    (".aim", ".isq"): (
        "a Scanco volume",
        "Export it as a 3D TIFF, or convert it with ITKIOScanco.",
    ),
    (".vgl", ".vgi", ".vol"): ("a VGStudio volume", "Export it from there as a TIFF stack."),
    (".mcs",): ("a Mimics project", "Export its parts from Mimics as .stl."),
    (".mrb", ".mrml"): ("a Slicer scene", "Open it, and save each segmentation as .seg.nrrd."),
    (".vti", ".vts", ".vtr"): ("a VTK grid of voxels", "Save it from ParaView as .mha."),
    (".vtm",): ("a set of VTK meshes", "Give the .vtp files in the folder of the same name."),
    (".mrc", ".lsm", ".czi", ".lif", ".nd2", ".ims"): (
        "a microscope's image",
        "Open it in Fiji, and save it as a TIFF stack.",
    ),
    (".npy", ".npz", ".mat", ".h5", ".hdf5", ".raw"): (
        "an array without a place in the patient",
        "Save it as .nii.gz or .nrrd, with its voxel size.",
    ),
    PHOTOGRAPHS: ("a picture in another format", "Save its mask as .png."),
    (".glb", ".gltf", ".fbx", ".dae", ".3ds", ".3mf", ".wrl", ".x3d"): (
        "a mesh in another format",
        _VIA_MESHLAB,
    ),
    (".step", ".stp", ".iges", ".igs"): ("a CAD model", "Export it from FreeCAD as .stl."),
    (".msh", ".mesh", ".inp"): ("a finite-element mesh", "Convert it to .vtu with meshio."),
    (".xls", ".ods", ".numbers"): ("a workbook in another format", "Save it as .xlsx."),
    (".zip", ".gz", ".bz2", ".7z", ".tar", ".tgz"): ("a compressed file", "Unpack it."),
}

_LONGEST_FIRST = sorted((*VOLUMES, *PICTURES, *MESHES, *OUTLINES), key=len, reverse=True)


def extension(path: Path) -> str:
    """The whole extension in lower case, or "" if it is not that of a known format."""
    return _extension(path.name)


# The same names recur in every subject's folder.
@lru_cache(maxsize=1024)
def _extension(name: str) -> str:
    return next(filter(name.lower().endswith, _LONGEST_FIRST), "")


def stem(path: Path) -> str:
    """The file's name without its extensions.

    >>> stem(Path("sub.01.NII.gz")), stem(Path("liver.seg.nrrd"))
    ('sub.01', 'liver')
    """
    return path.name[: -len(ending)] if (ending := extension(path)) else path.stem


def conversion(path: Path) -> tuple[str, str] | None:
    """What a file in a known format that is not read is, and how to convert it, as sentences.

    >>> conversion(Path("skull.AM"))[0], conversion(Path("notes.doc"))
    ('It is an Amira or Avizo file, which cannot be read.', None)
    """
    for endings, (kind, remedy) in _UNREAD.items():
        if path.name.lower().endswith(endings) and not extension(path):
            return f"It is {kind}, which cannot be read.", remedy
    return None


def unreadable(path: Path) -> InputError:
    """The error for a file whose extension is not that of a format that is read."""
    remedy = (
        "Save it as a label volume (.nii.gz, .nrrd, .mha), a mesh (.vtk, .vtp, .stl, .ply, .obj), "
        "or an outline or table (.csv)."
    )
    unknown = "Its extension is not that of a format that can be read.", remedy
    return InputError(path, *conversion(path) or unknown)
