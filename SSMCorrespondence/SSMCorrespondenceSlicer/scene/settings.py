"""The module's parameter node, which saves the inputs, options and controls with the scene."""

import json
from collections.abc import Mapping
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import slicer

from SSMCorrespondenceLib import Subject

from ..hints import Node
from ..inputs import Input

_MODULE = "SSMCorrespondence"
_RECORDS = {each.__name__: each for each in (Input, Subject)}
_DELETED = object()


def parameterNode() -> Node:
    """The node that `ScriptedLoadableModuleLogic.getParameterNode` gives too."""
    node = slicer.mrmlScene.GetSingletonNode(_MODULE, "vtkMRMLScriptedModuleNode")
    if not node:
        node = slicer.vtkMRMLScriptedModuleNode()
        node.SetSingletonTag(_MODULE)
        node.SetName(_MODULE)
        node.SetAttribute("ModuleName", _MODULE)
        node = slicer.mrmlScene.AddNode(node)
    return node


def get(key: str, default: Any = None) -> Any:
    """Tuples and arrays come back as lists. Deleted nodes are left out of lists and mappings."""
    node = parameterNode()
    if not node.HasParameter(key):
        return default
    stored = json.loads(node.GetParameter(key))
    nodes = [node.GetNodeReference(f"{key}.{n}") or _DELETED for n in range(stored["nodes"])]
    value = _decoded(stored["value"], nodes)
    return default if value is _DELETED else value


def put(key: str, value: Any) -> None:
    """Store plain values, paths, nodes and `Input`s, nested in any way.

    A node is held by a reference, so it is still found once it is renamed, or given another ID
    when its scene is added to another.
    """
    nodes: list[Node] = []
    node, encoded = parameterNode(), _encoded(value, nodes)
    before = json.loads(node.GetParameter(key) or "{}").get("nodes", 0)
    with slicer.util.NodeModify(node):
        for number, each in enumerate(nodes):
            node.SetNodeReferenceID(f"{key}.{number}", each.GetID())
        for number in range(len(nodes), before):
            node.RemoveNodeReferenceIDs(f"{key}.{number}")
        node.SetParameter(key, json.dumps({"nodes": len(nodes), "value": encoded}))


def _encoded(value: Any, nodes: list[Node]) -> Any:
    if hasattr(value, "GetID"):
        nodes.append(value)
        return {"node": len(nodes) - 1}
    if isinstance(value, PathLike):
        return {"path": fspath(value)}
    if isinstance(value, Input | Subject):
        own = {each.name: _encoded(getattr(value, each.name), nodes) for each in fields(value)}
        return {"record": type(value).__name__, "fields": own}
    if isinstance(value, Mapping):
        return {"pairs": [[_encoded(e, nodes) for e in pair] for pair in value.items()]}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return [_encoded(each, nodes) for each in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _decoded(value: Any, nodes: list[Any]) -> Any:
    match value:
        case list():
            return [own for each in value if (own := _decoded(each, nodes)) is not _DELETED]
        case {"node": number}:
            return nodes[number]
        case {"path": path}:
            return Path(path)
        case {"pairs": pairs}:
            return dict(pair for pair in _decoded(pairs, nodes) if len(pair) == 2)
        case {"record": kind, "fields": stored}:
            own = {name: _decoded(each, nodes) for name, each in stored.items()}
            kept = {name: each for name, each in own.items() if each is not _DELETED}
            return _DELETED if own.get("node") is _DELETED else _RECORDS[kind](**kept)
    return value
