"""Draws the shape's node without facets, while its own mesh keeps the model's points."""

from functools import lru_cache, partial

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkTrivialProducer

from SSMCorrespondenceLib import ShapeModel
from SSMCorrespondenceLib.viewing import Cells, ras_to_lps, screen_subdivision

from ..hints import Node
from . import meshes

_subdivision = lru_cache(maxsize=1)(screen_subdivision)


def drawSmooth(node: Node, model: ShapeModel) -> None:
    """From now on, also when a sequence changes its mesh. It holds one or several shapes."""
    if not hasattr(node, "smoothingObserver"):
        follow = partial(_follow, model.cells, len(model.mean))
        node.smoothingObserver = node.AddObserver(node.MeshModifiedEvent, follow)
        follow(node)


def _follow(cells: Cells, count: int, node: Node, *_event: object) -> None:
    mesh, display, finer = node.GetMesh(), node.GetDisplayNode(), _subdivision(cells, count)
    if not (finer and mesh and display):
        return
    if not mesh.GetNumberOfPoints() or mesh.GetNumberOfPoints() % count:
        display.SetInputMeshConnection(node.GetMeshConnection())
        return
    shapes = ras_to_lps(vtk_to_numpy(mesh.GetPoints().GetData())).reshape(-1, count, 3)
    data = mesh.GetPointData()
    maps = {
        each.GetName(): np.hstack([*map(finer.between, vtk_to_numpy(each).reshape(-1, count))])
        for each in filter(None, map(data.GetArray, range(data.GetNumberOfArrays())))
        if each.GetNumberOfComponents() == 1 and each.GetName() != "structure"
    }
    source = vtkTrivialProducer()
    source.SetOutput(meshes.shapesMesh(np.array([*map(finer, shapes)]), finer.cells, maps))
    display.SetInputMeshConnection(source.GetOutputPort())
