"""False positives of `test` where there is no effect, and power where there is.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/calibration.py [REPEATS] [MODEL]

With MODEL, shuffled labels and a planted bump are tried on its real shapes too.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.studies import Simulation, bump, study_model, with_columns

from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.model import load_model

PERMUTATIONS = 399


def rates(p_values):
    return " | ".join(f"{rate:.1%}" for rate in (np.array(p_values) <= 0.05).mean(0))


def simulated(repeats):
    simulation = Simulation()
    print("| Design | Global | Any point, family-wise | Any point, FDR |")
    for design in simulation.designs:
        print(f"| {design} | {rates(simulation.p_values(design, repeats, PERMUTATIONS))} |")
    for design, mistake in [
        ("confounded", {"adjust": []}),
        ("between_pairs", {"independent": True}),
    ]:
        p_values = simulation.p_values(design, repeats // 5, PERMUTATIONS, **mistake)
        print(f"| {design}, {mistake} | {rates(p_values)} |")


def real(model, repeats):
    random, count = np.random.default_rng(0), len(model.members)
    p_values = []
    for seed in range(repeats):
        labelled = with_columns(model, x=random.permutation(count) % 2)
        effect = analyse_effect(labelled, "x", permutations=PERMUTATIONS, seed=seed)
        p_values.append([effect.p_global, effect.p_fwe.min(), effect.p_fdr.min()])
    print(f"| {model}, shuffled {repeats} times | {rates(p_values)} |")
    trials = []
    for centre in random.choice(len(model.mean), 20, replace=False):
        step, height = bump(model.mean, model.cells, centre)
        group = random.permutation(count) % 2
        planted = study_model(model.aligned + group[:, None, None] * step, model.cells, x=group)
        effect = analyse_effect(planted, "x", permutations=999)
        found = effect.p_fwe <= 0.05
        inside = found & (height > 1e-6)
        trials.append([effect.p_global <= 0.05, found[centre], inside.sum(), found.sum()])
        trials[-1].append(effect.effect_mm[0, centre] / 20)
    overall, centres, inside, found, size = np.sum(trials, 0)
    print(
        f"A 1 mm bump at 20 places: {overall:.0f} found globally, {centres:.0f} at their centre; "
        f"{inside:.0f} of {found:.0f} significant points lie in it; mean estimate {size:.2f} mm."
    )


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    simulated(repeats)
    if len(sys.argv) > 2:
        real(load_model(sys.argv[2]), repeats // 2)
