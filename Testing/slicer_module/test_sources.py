"""The module finds and spares the files of a model that does not say where they are."""

import shutil

import numpy as np
import pytest
from support.slicer_host.specimens import ellipsoids

from SSMCorrespondenceLib import InputError, load_model, write_results
from SSMCorrespondenceLib.io.points.markups import Landmarks, read_landmarks
from SSMCorrespondenceLib.io.points.markups_writer import write_markups
from SSMCorrespondenceLib.model.input_paths import portable_model


def shows_source(logic):
    logic.showSubject("case 0")
    return logic.results.state["sourceShown"]


def test_the_scenes_model_has_no_path_but_its_sources_are_found(host, logic, cohort, tmp_path):
    files = sorted(cohort.glob("*.nii.gz"))
    logic.showModel(ellipsoids(files=files))
    assert str(cohort.parent).encode() not in logic.results.content
    assert host.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    host.scene.Clear()
    host.loadScene(tmp_path / "scene.mrb")
    assert shows_source(logic)
    logic.saveModel(tmp_path / "model.ssm")
    assert str(cohort.parent).encode() not in (tmp_path / "model.ssm").read_bytes()
    assert list(load_model(tmp_path).members[0].files) == [str(files[0])]


def test_distant_sources_are_found_among_the_inputs(logic, cohort, tmp_path):
    portable_model(ellipsoids(files=sorted(cohort.glob("*.nii.gz")))).save(tmp_path / "model.ssm")
    logic.openModel(tmp_path)
    assert not shows_source(logic)
    logic.openModel(tmp_path, cohort)
    assert shows_source(logic)


def test_a_table_that_only_slicer_reads_is_not_overwritten(host, logic, cohort, tmp_path):
    write_results(ellipsoids(4, files=sorted(cohort.glob("*.nii.gz"))), tmp_path, report=False)
    inputs = host.module.Inputs([tmp_path / "subjects.csv"], exclude=["case 3"])
    with pytest.raises(InputError, match=r"subjects\.csv: It is an input"):
        logic.build(inputs, out=tmp_path, overwrite=True)


def test_landmark_labels_reach_the_command(host, cohort, tmp_path):
    from SSMCorrespondenceSlicer.cohortexport import CohortExport
    from SSMCorrespondenceSlicer.job import Job

    shutil.copy(cohort / "case 0.nii.gz", tmp_path)
    write_markups(tmp_path / "marks.mrk.json", Landmarks(np.eye(3), ("c", "a", "b")))
    (tmp_path / "table.csv").write_text("file,landmarks\ncase 0.nii.gz,marks.mrk.json\n")
    given = CohortExport(host.module.Inputs([tmp_path / "table.csv"], sides={"case 0": "L"}))

    def handed(job):
        yield from given.export(job)
        return read_landmarks(job.folder / "inputs/0/landmarks.mrk.json")

    assert Job(handed).wait().labels == ("c", "a", "b")


def test_a_model_is_exported_for_sharing(logic, tmp_path):
    logic.showModel(ellipsoids())
    shared = load_model(logic.exportModel("anonymous", tmp_path / "shared"))
    assert shared.names == tuple(f"member_{number}" for number in range(1, 7))
