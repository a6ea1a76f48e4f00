"""Small input files in every format, written by other libraries wherever one can."""

import nibabel
import numpy as np
import openpyxl
import pytest
import SimpleITK
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkIOGeometry import vtkOBJWriter, vtkSTLWriter
from vtkmodules.vtkIOLegacy import vtkDataSetWriter
from vtkmodules.vtkIOPLY import vtkPLYWriter
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter, vtkXMLUnstructuredGridWriter

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.shapes import Subject, Surface

FLIP = np.array([-1.0, -1.0, 1.0])
OBLIQUE = np.eye(4)
OBLIQUE[:3, :3] = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix() * [0.5, 0.75, 3]
OBLIQUE[:3, 3] = 10, -20, 30

VOLUME_NAMES = ["a.nii", "a.nii.gz", "a.nrrd", "z.nrrd", "a.nhdr", "a.mha", "z.mha", "a.mhd"]
VOLUME_NAMES += ["z.mhd", "a.mgz", "a.mgh", "a.gipl", "a.gipl.gz"]
VTK_NAMES = ["text.vtk", "binary.vtk", "text old.vtk", "binary old.vtk", "text grid.vtk"]
VTK_NAMES += ["binary grid old.vtk", "text.vtp", "binary.vtp", "binary grid.vtu", "text.stl"]
VTK_NAMES += ["binary.stl", "text.ply", "binary.ply", "text.obj"]
MESH_NAMES = [*VTK_NAMES, "text.off", "text.meta", "text.pts", "lh.pial", "a.surf.gii"]
MESH_NAMES += ["a.surf.gii.gz"]


def read(*paths, **choices):
    return read_structures(Subject("subject", paths), **choices)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def refusal(words):
    return pytest.raises(InputError, match=words)


def positions(voxels, to_physical):
    return np.argwhere(voxels) @ to_physical[:3, :3].T + to_physical[:3, 3]


def assert_is(mask, voxels, to_physical=OBLIQUE):
    actual = positions(mask.voxels, mask.to_physical)
    np.testing.assert_allclose(actual, positions(voxels, to_physical), atol=2e-4)


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def ellipsoid(count=60, seed=0):
    """A closed convex mesh away from the origin, wound outward."""
    points = np.random.default_rng(seed).normal(size=(count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    hull = ConvexHull(points)
    first, second, third = points[hull.simplices.T]
    inward = (np.cross(second - first, third - first) * hull.equations[:, :3]).sum(1) < 0
    triangles = np.where(inward[:, None], hull.simplices[:, ::-1], hull.simplices)
    return Surface(points * [10, 7, 5] + [30, -20, 15], triangles)


def two_labels(dtype=np.uint8):
    voxels = np.zeros((12, 10, 8), dtype)
    voxels[2:5, 3:8, 1:4] = 1
    voxels[5:9, 4:6, 2:7] = 2
    return voxels


def write_volume(path, voxels, to_physical=OBLIQUE, header=(), layers=False):
    """A name that starts with z is compressed."""
    if path.suffix in (".mgz", ".mgh"):
        nibabel.save(nibabel.MGHImage(voxels, np.diag([*FLIP, 1]) @ to_physical), path)
        return path
    array = voxels.transpose(2, 1, 0, 3) if layers else voxels.T
    image = SimpleITK.GetImageFromArray(np.ascontiguousarray(array), isVector=layers)
    if image.GetDimension() == 3:
        spacing = np.linalg.norm(to_physical[:3, :3], axis=0)
        image.SetSpacing(spacing)
        image.SetDirection((to_physical[:3, :3] / spacing).ravel())
        image.SetOrigin(to_physical[:3, 3])
    for key, value in dict(header).items():
        image.SetMetaData(key, str(value))
    SimpleITK.WriteImage(image, str(path), useCompression=path.name.startswith("z"))
    return path


def polydata(vertices, faces):
    mesh, points, cells = vtkPolyData(), vtkPoints(), vtkCellArray()
    points.SetData(numpy_to_vtk(np.array(vertices, np.float32), deep=True))
    for face in faces:
        cells.InsertNextCell(len(face), list(map(int, face)))
    mesh.SetPoints(points)
    mesh.SetPolys(cells)
    return mesh


def write_with_vtk(path, mesh, space=None):
    """The words text, old and grid in the name choose the variety of the format."""
    if "grid" in path.name:
        grid = vtkAppendFilter()
        grid.AddInputData(mesh)
        grid.Update()
        mesh = grid.GetOutput()
    writer = {
        ".vtk": vtkDataSetWriter,
        ".vtp": vtkXMLPolyDataWriter,
        ".vtu": vtkXMLUnstructuredGridWriter,
        ".stl": vtkSTLWriter,
        ".ply": vtkPLYWriter,
        ".obj": vtkOBJWriter,
    }[path.suffix]()
    tag, text = f"Written for a test. SPACE={space}", "text" in path.name
    if path.suffix in (".vtp", ".vtu"):
        writer.SetDataMode(0 if text else 2)
        field = vtkStringArray()
        field.SetName("SPACE")
        field.InsertNextValue(str(space))
        mesh.GetFieldData().AddArray(field)
    elif path.suffix != ".obj":
        writer.SetFileType(1 if text else 2)
        (writer.AddComment if path.suffix == ".ply" else writer.SetHeader)(tag)
    if "old" in path.name:
        writer.SetFileVersion(42)
    writer.SetFileName(str(path))
    writer.SetInputData(mesh)
    writer.Write()
    if path.suffix == ".obj":
        written(path, f"# {tag}\n{path.read_text()}")
    return path


def lines(rows, numbered=False):
    rows = [[index, *row] if numbered else row for index, row in enumerate(rows)]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def write_mesh(path, surface):
    vertices, triangles = surface.vertices, surface.triangles
    if path.suffix == ".off":
        faces = lines([3, *face] for face in triangles)
        written(path, f"OFF\n{len(vertices)} {len(triangles)} 0\n{lines(vertices)}{faces}")
    elif path.suffix == ".meta":
        header = "ObjectType = Scene\nNDims = 3\nNObjects = 1\nObjectType = Mesh\nNDims = 3\n"
        points = f"NPoints = {len(vertices)}\nPoints = \n{lines(vertices, numbered=True)}"
        cells = f"NCells = {len(triangles)}\nCells = \n{lines(triangles, numbered=True)}"
        written(path, f"{header}NCellTypes = 1\n{points}CellType = TRI\n{cells}")
    elif path.suffix == ".pts":
        written(path, lines(vertices).replace(" ", "\t"))
        written(path.with_suffix(".fce"), lines(triangles))
    elif path.suffix == ".pial":
        nibabel.freesurfer.write_geometry(path, vertices * FLIP, triangles, "for a test")
    elif ".gii" in path.name:
        arrays = [
            nibabel.gifti.GiftiDataArray((vertices * FLIP).astype("f4"), "pointset"),
            nibabel.gifti.GiftiDataArray(triangles.astype("i4"), "triangle"),
        ]
        nibabel.save(nibabel.GiftiImage(darrays=arrays), path)
    else:
        write_with_vtk(path, polydata(vertices, triangles))
    return path
