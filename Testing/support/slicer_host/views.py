"""Off-screen views, drawn by Slicer's own displayable managers."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

_THREE_D = [
    *(
        f"{each}DisplayableManager"
        for each in ("Camera", "View", "Model", "Markups", "ColorLegend")
    ),
    "SegmentationsDisplayableManager3D",
]
_SLICE = [
    "ModelSliceDisplayableManager",
    "SegmentationsDisplayableManager2D",
    "MarkupsDisplayableManager",
]


class View:
    def __init__(self, factory, managers, node, application, size):
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkEGLRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        factory.SetMRMLApplicationLogic(application)
        for manager in managers:
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{manager}"):
                factory.RegisterDisplayableManager(f"vtkMRML{manager}")
        self.managers = factory.InstantiateDisplayableManagers(self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def pixels(self):
        """(rows, columns, 3) RGB, from the top."""
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.ShouldRerenderOff()
        grab.Update()
        width, height = self.window.GetSize()
        values = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return np.array(values.reshape(height, width, 3)[::-1], int)


class ThreeDView(View):
    def __init__(self, application, size):
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        node = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
        self.logic.SetName("1")
        node.SetMappedInLayout(True)
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(factory, _THREE_D, node, application, size)

    def pixels(self):
        # The desktop's view does this when the camera node asks.
        self.renderer.ResetCameraClippingRange()
        return super().pixels()


class SliceView(View):
    def __init__(self, application, name, size):
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        node = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
        self.logic.SetSliceNode(node)
        application.GetSliceLogics().AddItem(self.logic)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        super().__init__(factory, _SLICE, node, application, size)
        self.mapper = vtk.vtkImageMapper()
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        self.image = vtk.vtkActor2D()
        self.image.SetMapper(self.mapper)
        self.image.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(self.image)

    def pixels(self):
        self.logic.ResizeSliceNode(*self.window.GetSize())
        self.mapper.SetInputConnection(self.logic.GetImageDataConnection())
        self.image.SetVisibility(self.logic.GetImageDataConnection() is not None)
        return super().pixels()
