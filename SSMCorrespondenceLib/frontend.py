"""Public names for an application that runs the command line, such as the 3D Slicer module.

Such a front end lists a cohort and writes it to files, turns options into arguments, starts
`ssm-correspondence COMMAND --progress json`, reads its events, and opens its result folder.
"""

from .analyse.joints.variance import is_joint
from .analyse.statistics.covariates import measure_names, saved_covariates
from .cli.arguments import option_arguments, replace_flags
from .cli.console import Console, JsonConsole
from .cli.events import DoneEvent, ErrorEvent, Event, MessageEvent, ProgressEvent, parse_event
from .cli.main import parse_arguments
from .cli.parser import Parser
from .errors import Problem
from .io import formats
from .io.cohorts.discovery import Role, role
from .io.cohorts.label_lists import holds_labels, masks_by_label, offered_labels
from .io.cohorts.listed import passed_over_sentences
from .io.cohorts.reader import cohort_files
from .io.cohorts.structures import read_structures
from .io.cohorts.subject_tables import join_covariates
from .io.files import read_text
from .io.names import listing, safe_name, unique_names
from .io.points.markups import Landmarks
from .io.points.markups_writer import write_markups
from .io.storage.atomic import atomic_file
from .io.storage.paths import Paths, located_names
from .io.storage.result_list import result_files, unchanged_files
from .io.tables.reader import read_table
from .io.volumes import read_volume
from .io.volumes.scans import read_scan
from .io.volumes.segments import Segment, Selection
from .model.input_paths import located_model, model_inputs, portable_model
from .model.structures import find_structure
from .options import METHODS
from .pipeline.compare_methods import DEFAULT_METHODS
from .preprocess.units import length_unit
from .present.folder.staging import inputs_among, outgoing_files, staged_folder
from .present.folder.tables import keys_of
from .present.pages.parts import part_sentences
from .progress import Progress
from .samples.studies import write_sample_study
from .shapes.length_units import PIXELS

__all__ = [
    "DEFAULT_METHODS",
    "METHODS",
    "PIXELS",
    "Console",
    "DoneEvent",
    "ErrorEvent",
    "Event",
    "JsonConsole",
    "Landmarks",
    "MessageEvent",
    "Parser",
    "Paths",
    "Problem",
    "Progress",
    "ProgressEvent",
    "Role",
    "Segment",
    "Selection",
    "atomic_file",
    "cohort_files",
    "find_structure",
    "formats",
    "holds_labels",
    "inputs_among",
    "is_joint",
    "join_covariates",
    "keys_of",
    "length_unit",
    "listing",
    "located_model",
    "located_names",
    "masks_by_label",
    "measure_names",
    "model_inputs",
    "offered_labels",
    "option_arguments",
    "outgoing_files",
    "parse_arguments",
    "parse_event",
    "part_sentences",
    "passed_over_sentences",
    "portable_model",
    "read_scan",
    "read_structures",
    "read_table",
    "read_text",
    "read_volume",
    "replace_flags",
    "result_files",
    "role",
    "safe_name",
    "saved_covariates",
    "staged_folder",
    "unchanged_files",
    "unique_names",
    "write_markups",
    "write_sample_study",
]
