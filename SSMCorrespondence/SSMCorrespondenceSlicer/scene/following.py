"""What follows the shape's mesh, whether a slider or a sequence changes it.

The node is drawn without facets, while its own mesh keeps the model's points. The measurements
move with it.
"""

from functools import lru_cache, partial

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonExecutionModel import vtkTrivialProducer

from SSMCorrespondenceLib.viewing import ras_to_lps, screen_subdivision, shown_cells

from ..hints import Node
from . import measurements, meshes
from .results import Results

_subdivision = lru_cache(maxsize=1)(screen_subdivision)


def follow(results: Results, node: Node) -> None:
    """From now on. The node holds one or several of the model's shapes."""
    if not hasattr(node, "followingObserver"):
        update = partial(_update, results)
        node.followingObserver = node.AddObserver(node.MeshModifiedEvent, update)
        update(node)


def _update(results: Results, node: Node, *_event: object) -> None:
    mesh, display = node.GetMesh(), node.GetDisplayNode()
    if not (mesh and display and results.dataNode.GetScene()):
        return
    count = len(results.model.mean)
    if not mesh.GetNumberOfPoints() or mesh.GetNumberOfPoints() % count:
        display.SetInputMeshConnection(node.GetMeshConnection())
        return
    shapes = ras_to_lps(vtk_to_numpy(mesh.GetPoints().GetData())).reshape(-1, count, 3)
    measurements.move(results, shapes[0])
    if not (finer := _subdivision(results.model.cells, count)):
        return
    data = mesh.GetPointData()
    maps = {
        each.GetName(): np.hstack([*map(finer.between, vtk_to_numpy(each).reshape(-1, count))])
        for each in filter(None, map(data.GetArray, range(data.GetNumberOfArrays())))
        if each.GetNumberOfComponents() == 1 and each.GetName() != "structure"
    }
    shown = shown_cells(finer.cells, results.hidden)
    source = vtkTrivialProducer()
    source.SetOutput(meshes.shapesMesh(np.array([*map(finer, shapes)]), shown, maps))
    display.SetInputMeshConnection(source.GetOutputPort())
