"""The standard job from files to report, with pycpd run beside it on the same shapes.

    python Testing/benchmarks/standard_job.py [--runs N] [--no-pycpd]

Each run has another seed, which reorders the subjects and so shows the spread of the figures.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from judging import HIPPOCAMPI, figures, folds, scored, stages, timed

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.sampling import farthest_points
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.preprocess.surface.survey import survey

FILES = HIPPOCAMPI[:21]


def pycpd_points(folder):
    """With the settings of the shared peers' results. Returns CPU seconds of registration alone."""
    from pycpd import DeformableRegistration, RigidRegistration

    surfaces = {
        subject.name: survey(read_structures(subject), 1024).structures[0].pieces[0].exact
        for subject in ssm.read_cohort(FILES)
    }
    clouds = {
        name: each.vertices[farthest_points(each.vertices, 1024)] for name, each in surfaces.items()
    }
    template = clouds["hippocampus_026"] - clouds["hippocampus_026"].mean(0)
    scale = 25 / np.linalg.norm(np.ptp(template, axis=0))
    seconds, stop = 0, {"tolerance": 1e-4, "max_iterations": 100}
    for name, cloud in clouds.items():
        target = (cloud - cloud.mean(0)) * scale
        start = time.process_time()
        moved = RigidRegistration(X=target, Y=template * scale, **stop).register()[0]
        moved = DeformableRegistration(X=target, Y=moved, alpha=2, beta=2, **stop).register()[0]
        seconds += time.process_time() - start
        surface = surfaces[name]
        points = closest_points(surface.vertices, surface.triangles, moved / scale + cloud.mean(0))
        np.savetxt(folder / f"{name}.particles", points)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--no-pycpd", dest="pycpd", action="store_false")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        timings = []
        for seed in range(arguments.runs):
            out = Path(scratch, str(seed))
            timings.append(timed("build", *FILES, "--out", out, "--seed", seed, memory=False))
            print(f"seed {seed}: {timings[-1]}\n  {stages(out)}")
            print(f"  {figures(scored(FILES[0].parent, out / 'points'))}  folds {folds(out)}")
        if arguments.pycpd:
            seconds = pycpd_points(Path(scratch))
            ratio = seconds / np.median([each.cpu for each in timings])
            print(f"pycpd: {seconds:.1f} CPU s, {ratio:.1f} times ours")
            print(f"  {figures(scored(FILES[0].parent, scratch))}")


if __name__ == "__main__":
    main()
