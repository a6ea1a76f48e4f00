"""Public names for an application that draws a model itself, such as the 3D Slicer module.

They give the shapes along a mode, colour scales, camera positions and meshes, in
LPS millimetres. `lps_to_ras` and `ras_to_lps` convert for a scene that is in RAS.
"""

from .analyse.measures.constructions import Construction
from .analyse.measures.measurements import Measurements
from .analyse.quality.evaluation import MOST_MODES, Curve
from .io.frames import lps_to_ras, ras_to_lps
from .io.meshes.polydata import to_polydata
from .model.appearance import has_appearance
from .present.viewing.display import (
    REACH,
    Viewpoint,
    along_mode,
    correspondence_colours,
    map_scale,
    screen_subdivision,
    shown_cells,
    swing,
)
from .present.viewing.faults import (
    FLIPS,
    Fault,
    flipped_pose,
    flipped_shape,
    locate_faults,
    stated_flip,
)
from .present.viewing.variations import (
    DEPTHS,
    AppearanceVariation,
    ShapeVariation,
    kinds_of,
    variation,
)
from .shapes import Array, Cells, Mask

__all__ = [
    "DEPTHS",
    "FLIPS",
    "MOST_MODES",
    "REACH",
    "AppearanceVariation",
    "Array",
    "Cells",
    "Construction",
    "Curve",
    "Fault",
    "Mask",
    "Measurements",
    "ShapeVariation",
    "Viewpoint",
    "along_mode",
    "correspondence_colours",
    "flipped_pose",
    "flipped_shape",
    "has_appearance",
    "kinds_of",
    "locate_faults",
    "lps_to_ras",
    "map_scale",
    "ras_to_lps",
    "screen_subdivision",
    "shown_cells",
    "stated_flip",
    "swing",
    "to_polydata",
    "variation",
]
