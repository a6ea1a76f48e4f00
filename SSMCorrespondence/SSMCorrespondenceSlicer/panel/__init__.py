"""The module's panel: a column of sections, each one Designer file and one class.

Qt is used only in the ways that PythonQt and PyQt5 share, so that the tests can drive it.
"""
