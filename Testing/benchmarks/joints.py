"""Whether a bend planted in half of the ankles changes the shape that is found for each bone.

python Testing/benchmarks/joints.py [DEGREES ...]
"""

import sys
from dataclasses import replace

from judging import DATA
from scipy.spatial.transform import Rotation

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.cohorts.structures import read_structures


def bent(subject, degrees):
    """With the talus turned about its centre, round the left-right axis."""
    *leg, talus = read_structures(subject)
    centre = talus.vertices.mean(0)
    turned = Rotation.from_euler("x", degrees, degrees=True).apply(talus.vertices - centre) + centre
    return replace(subject, structures=(*leg, ssm.Surface(turned, talus.triangles)))


if __name__ == "__main__":
    subjects = ssm.read_cohort(DATA / "ankle/subjects.csv")
    plain = ssm.build(subjects, points=2048, align_each=True)
    before = ssm.joint_variance(plain).shape_sd_mm
    print("As given, SD in mm:", *(f"{name} {sd:.3f}" for name, sd in before.items()))
    for degrees in map(float, sys.argv[1:] or [20]):
        cohort = [bent(each, degrees * (number % 2)) for number, each in enumerate(subjects)]
        model = ssm.build(cohort, points=2048, align_each=True)
        after = ssm.joint_variance(model).shape_sd_mm
        turns = (ssm.relative_poses(model).rotations - ssm.relative_poses(plain).rotations)[:, -1]
        changes = (f"{name} {(after[name] / sd) ** 2 - 1:+.1%}" for name, sd in before.items())
        found = (turns[1::2].mean(0) - turns[::2].mean(0)).round(1)
        print(f"Bent by {degrees:g} degrees: variance", *changes, f"; the bend reads {found}")
