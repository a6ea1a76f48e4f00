"""The module's panel: four tabs of pages, whose controls are views of the scene.

Qt is used only in the ways that PythonQt and PyQt5 share, so that the tests can drive it.
"""
