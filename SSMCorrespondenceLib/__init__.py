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
    "Contour": "shapes",
    "InputError": "errors",
    "Options": "options",
    "ShapeModel": "model",
    "Subject": "shapes",
    "Surface": "shapes",
    "Workers": "pipeline.workers",
    "analyse_effect": "analyse.effects",
    "anonymise": "present.anonymising",
    "appearance_of": "model.appearance",
    "assess": "pipeline.assess",
    "build": "pipeline.build",
    "carry": "analyse.carrying",
    "check": "pipeline.check",
    "classify": "analyse.classification",
    "cohort_notes": "analyse.verdicts",
    "compare": "pipeline.comparing",
    "complete": "pipeline.complete",
    "evaluate": "analyse.evaluation",
    "export_model": "present.exporting",
    "fit": "pipeline.fit",
    "import_points": "pipeline.importing",
    "independent_modes": "model.ica",
    "judge": "analyse.verdicts",
    "load_classifier": "analyse.classifier",
    "load_model": "model",
    "predict": "analyse.prediction",
    "read_cohort": "io.cohort",
    "segment": "pipeline.segment",
    "validate": "pipeline.validate",
    "write_assessment": "present.fit_results",
    "write_carried": "present.carry_results",
    "write_classification": "present.classification_results",
    "write_completions": "present.completion_results",
    "write_effect": "present.effect_results",
    "write_predictions": "present.classification_results",
    "write_results": "present.results",
    "write_segmentations": "present.segmentation_results",
    "write_validation": "present.validation_results",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
