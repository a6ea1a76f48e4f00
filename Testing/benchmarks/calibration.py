"""False positives of `test` where there is no effect, and power where there is.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/calibration.py [REPEATS] [MODEL]

With MODEL, shuffled labels and a planted bump are tried on its real shapes too.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.studies import Simulation, bump, study_model, with_columns
from support.symmetry import skulls

from SSMCorrespondenceLib import classify, subject_maps
from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.model import load_model

PERMUTATIONS = 199


def rates(p_values):
    columns = np.array(p_values).T
    return " | ".join("" if np.isnan(e[0]) else f"{np.mean(e <= 0.05):.1%}" for e in columns)


def figures(effect, pair):
    """The p-values of a simulated study; an interval that misses zero counts as significant."""
    amount = next(iter(effect.amounts.values()))
    main, area = effect.maps["main"], effect.maps.get("area")
    misses = amount.intervals[0].prod() > 0
    local = main.step_fwe[0] if pair else main.p_fwe, main.step_fdr[0] if pair else main.p_fdr
    of_area = (area.step_fwe[0] if pair else area.p_fwe).min() if area else np.nan
    overall = (np.nan,) * 2 if pair else (effect.p_global, amount.p_value)
    return [overall[0], *(each.min() for each in local), of_area, overall[1], 1 - misses]


def one_sample(repeats):
    """The tests of a mean asymmetry, of a mean change, and of a predicted number."""
    simulation, found = Simulation(), {"asymmetry": [], "sides": [], "few": [], "number": []}
    for seed in range(repeats):
        simulation.random, run = np.random.default_rng(seed), {"permutations": PERMUTATIONS}
        models = {"asymmetry": (study_model(*skulls(20, 200, seed)[:2]), {"map": "asymmetry"})}
        for name, count in (("sides", 20), ("few", 8)):
            offsets, patient = simulation.repeated([2] * count)
            columns = {"patient": patient, "side": np.arange(2 * count) % 2}
            model = study_model(simulation.mean + offsets, simulation.cells, **columns)
            models[name] = model, {"change": "side"}
        for name, (model, choices) in models.items():
            shared = subject_maps(model, seed=seed, **run, **choices).shared
            points = shared.points
            found[name].append([shared.p_global, points.p_fwe.min(), points.p_fdr.min()])
        offsets, columns = simulation.continuous()
        model = study_model(simulation.mean + offsets, simulation.cells, **columns)
        found["number"].append([classify(model, "x", seed=seed, **run).p_value])
    for name, p_values in found.items():
        print(f"| {name} | {rates(p_values)} |")


def simulated(repeats, designs=Simulation.formulas + Simulation.designs):
    simulation = Simulation()
    print("| Design | Global | Family-wise | FDR | Area | Volume | Its interval |")
    for design in designs:
        effects = simulation.effects(design, repeats, PERMUTATIONS)
        p_values = [figures(each, design.startswith("pair_")) for each in effects]
        print(f"| {design} | {rates(p_values)} |", flush=True)


def mistaken(repeats):
    simulation = Simulation()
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
    one_sample(repeats)
    mistaken(repeats)
    if len(sys.argv) > 2:
        real(load_model(sys.argv[2]), repeats // 2)
