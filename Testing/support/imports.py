"""The imports of a package's files, even those inside functions or for type checking alone."""

import ast
import graphlib
from importlib.util import resolve_name


class Imports:
    """`edges` are (module, source, name); the name is None where a whole module is imported."""

    def __init__(self, root, paths):
        self.files = {".".join(e.relative_to(root).with_suffix("").parts): e for e in paths}
        self.edges = [(module, *each) for module in self.files for each in self._of(module)]

    def _of(self, module):
        for node in ast.walk(ast.parse(self.files[module].read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((each.name, None) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                relative = "." * node.level + (node.module or "")
                source = resolve_name(relative, module.rpartition(".")[0])
                yield from ((source, each.name) for each in node.names)

    def graph(self, depth):
        """What each module, or each package of that `depth`, imports of the others."""

        def unit(module):
            return ".".join(module.split(".")[:depth])

        graph = {unit(module): set() for module in self.files}
        for module, source, name in self.edges:
            spellings = f"{source}.{name}", source, f"{source}.__init__"
            target = next((each for each in spellings if each in self.files), None)
            if target and unit(target) != unit(module):
                graph[unit(module)].add(unit(target))
        return graph

    def order(self, depth):
        """Those that are imported first. Raises CycleError if there is a circle."""
        return list(graphlib.TopologicalSorter(self.graph(depth)).static_order())
