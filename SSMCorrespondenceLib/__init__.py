"""Statistical shape models from label volumes, meshes and outlines.

    import SSMCorrespondenceLib as ssm

    model = ssm.build(ssm.read_cohort("segmentations"))
    shape = model.instance([2, 0, -1])
    model.save("model.ssm")

Every position is in LPS millimetres.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `--help` answers without importing numpy, VTK or SimpleITK.
_HOMES = {
    "Cohort": "shapes",
    "Contour": "shapes",
    "InputError": "errors",
    "Options": "options",
    "ShapeModel": "model",
    "Subject": "shapes",
    "Surface": "shapes",
    "Workers": "pipeline.workers",
    "build": "pipeline.build",
    "check": "pipeline.check",
    "evaluate": "analyse.evaluation",
    "fit": "pipeline.fit",
    "judge": "analyse.verdicts",
    "load_model": "model",
    "read_cohort": "io.cohort",
    "write_results": "present.results",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
