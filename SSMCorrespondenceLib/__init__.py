"""Statistical shape models from label volumes, meshes and outlines.

    import SSMCorrespondenceLib as ssm

    model = ssm.build("segmentations")
    ssm.instance(model, [2, 0, -1]).save("shape.stl")
    model.save("model.ssm")

Every position is in LPS millimetres. An application with its own interface, such as the 3D Slicer
module, also uses the modules `viewing` and `frontend`. Other modules are internal, unless the
manual names them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import InputError as InputError
    from .model import ShapeModel as ShapeModel
    from .model import load_model as load_model
    from .options import Options as Options
    from .shapes import Contour as Contour
    from .shapes import Subject as Subject
    from .shapes import Surface as Surface

__version__ = "0.2.0.dev0"

# Names load on first use, so that `--help` answers without importing numpy, VTK or SimpleITK.
_HOMES = {
    "Contour": "shapes",
    "InputError": "errors",
    "Options": "options",
    "Shape": "present.shape",
    "ShapeModel": "model",
    "Subject": "shapes",
    "Surface": "shapes",
    "Workers": "runtime.workers",
    "analyse_effect": "analyse.statistics.effects",
    "anonymise": "model.anonymising",
    "appearance_of": "model.appearance",
    "assess": "pipeline.assess",
    "build": "pipeline.build",
    "carry": "analyse.transfer.carrying",
    "check": "pipeline.check",
    "classify": "analyse.classification.cross_validation",
    "cohort_notes": "analyse.quality.verdicts",
    "compare": "pipeline.compare",
    "complete": "pipeline.complete",
    "evaluate": "analyse.quality.evaluation",
    "export_model": "present.export_results",
    "fit": "pipeline.fit",
    "import_points": "pipeline.import_",
    "independent_modes": "model.ica",
    "instance": "present.instance_results",
    "joint_variance": "analyse.joints.variance",
    "judge": "analyse.quality.verdicts",
    "load_classifier": "analyse.classification.classifier",
    "load_model": "model",
    "measure": "analyse.measures.measuring",
    "predict": "analyse.classification.prediction",
    "read_cohort": "io.cohorts.reader",
    "relative_poses": "analyse.joints.poses",
    "remodel": "pipeline.remodel",
    "segment": "pipeline.segment",
    "subject_sizes": "analyse.measures.sizes",
    "suggest_subjects": "analyse.transfer.suggestion",
    "subject_maps": "analyse.statistics.subject_maps",
    "validate": "pipeline.validate",
    "write_assessment": "present.fit_results",
    "write_carried": "present.carry_results",
    "write_classification": "present.classify_results",
    "write_completions": "present.complete_results",
    "write_effect": "present.test_results",
    "write_maps": "present.map_results",
    "write_measures": "present.measure_results",
    "write_predictions": "present.predict_results",
    "write_random_shapes": "present.instance_results",
    "write_results": "present.build_results",
    "write_segmentations": "present.segment_results",
    "write_validation": "present.validation_results",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
