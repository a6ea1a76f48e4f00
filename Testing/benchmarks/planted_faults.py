"""Faults that real studies bring, planted in sound subjects. Each gives a `Tally`."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from anatomy import MIRROR, Known, by_landmarks, by_scanner, wrong_subjects
from judging import DATA, HIPPOCAMPI, SHARED
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation
from support.scan_faults import REPLACEMENTS, replace_structure
from support.scans import save

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.preprocess.surface.labels import mask_surfaces

PRONE = np.diag([-1.0, -1, 1])


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    remarks: list = field(default_factory=list)

    def add(self, name, *, flag="", wrong="", planted=False, sound=True):
        """One subject. A planted fault is caught if it is flagged, or no longer `wrong`."""
        self.counts.update(subjects=1, wrong=bool(wrong), flagged=bool(flag), planted=planted)
        self.counts["caught"] += planted and bool(flag or not wrong)
        if wrong and not flag:
            self.counts["wrong but good"] += 1
            self.remarks.append(f"WRONG BUT GOOD {name}: {wrong}")
        if sound and not (wrong or planted):
            self.counts.update({"sound": 1, "false alarms": bool(flag)})
            self.remarks += [f"false alarm {name}: {flag[:90]}"] * bool(flag)

    def __str__(self):
        counts = ", ".join(f"{count:d} {name}" for name, count in self.counts.items() if count)
        return "\n    ".join([counts, *sorted(self.remarks)[:8]])


def judged(known, planted=(), must_flag=(), tally=None, **options):
    """Build, and tally. Those who `must_flag` are wrong to be good, however well they match."""
    tally = tally or Tally()
    model = ssm.build([each.subject for each in known], skip_bad=True, **options)
    flags = {each.name: " ".join(each.reasons) for each in ssm.judge(model)}
    flags |= {each["subject"]: each["cause"] for each in model.record["skipped"]}
    wrong = wrong_subjects(model, known) | dict.fromkeys(must_flag, "not named")
    for each in known:
        name = each.subject.name
        is_planted = name in planted or name in must_flag
        tally.add(
            name,
            flag=flags[name],
            wrong=wrong.get(name, ""),
            planted=is_planted,
            sound=not each.flawed,
        )
    return tally


@cache
def sound(name):
    """A small cohort, drawn at random, without its table."""
    if name == "kidney":
        subjects = ssm.read_cohort(DATA / "kidney/subjects.csv")
        subjects = [each for each in subjects if each.covariates["tumour"] == "0"]
    else:
        subjects = ssm.read_cohort(HIPPOCAMPI if name == "hippocampus" else DATA / name / "meshes")
    drawn = np.random.default_rng(11).permutation(len(subjects))[: 8 if name == "femur" else 14]
    judge = by_landmarks if name in ("femur", "teeth") else by_scanner
    return [judge(replace(subjects[at], side=None)) for at in drawn]


def names(known):
    return [each.subject.name for each in known]


def with_sides(known):
    return [each.changed(side=each.subject.name[-1]) for each in known]


def turned(name, matrices, table=False):
    known = with_sides(sound(name)) if table else sound(name)
    moved = list(map(Known.moved, known, matrices))
    return judged(moved + known[len(moved) :], names(moved))


def random_turns(count):
    return Rotation.random(count, random_state=5).as_matrix()


def wrong_side():
    tally = Tally()
    for name in ("femur", "kidney"):
        known = with_sides(sound(name))
        known[1] = known[1].changed(side="LR".replace(known[1].subject.side, ""))
        judged(known, names(known[1:2]), tally=tally)
    return tally


def other_units():
    tally = Tally()
    for name, scales in (("hippocampus", (1000, 0.1)), ("femur", (0.001,)), ("teeth", (1000,))):
        known = sound(name)
        odd = [each.moved(scale * np.eye(3)) for each, scale in zip(known, scales, strict=False)]
        judged(odd + known[len(odd) :], must_flag=names(odd), tally=tally)
    return tally


def copies():
    """As they are, as meshes, and turned and mirrored."""
    tally = Tally()
    for name in ("hippocampus", "femur"):
        known = sound(name)
        twins = [known[0], known[1].moved(random_turns(1)[0]), known[2].moved(MIRROR)]
        if name == "hippocampus":
            twins += [meshed(each) for each in known[3:6]]
        twins = [each.changed(name=f"{each.subject.name} again") for each in twins]
        judged(known + twins, must_flag=names(twins), tally=tally)
    return tally


def meshed(known):
    return known.changed(structures=tuple(mask_surfaces(read_structures(known.subject), 12_000)))


def with_body(known, share, gap):
    """With a ball of that `share` of its radius, `gap` radii beyond its first voxel along z."""
    (mask,) = read_structures(known.subject)
    voxels = np.pad(mask.voxels, 16)
    inside = np.argwhere(voxels)
    radius = share * np.sqrt(inside.var(0).sum())
    middle = inside[inside[:, 1] == int(inside[:, 1].mean())]
    top = middle[np.argsort(middle[:, 2] - 0.01 * abs(middle[:, 0] - middle[:, 0].mean()))[-1]]
    offsets = np.indices(voxels.shape).T - (top + np.array([0, 0, radius + gap]))
    voxels |= radius > np.linalg.norm(offsets, axis=-1).T
    to_physical = mask.to_physical.copy()
    to_physical[:, 3] = to_physical @ [-16, -16, -16, 1]
    volume = voxels.sum() * abs(np.linalg.det(to_physical))
    shape = replace(mask, voxels=voxels, to_physical=to_physical)
    return replace(known.changed(structures=(shape,)), volumes=(volume,))


def fused_pieces():
    tally = Tally()
    for fused in (2, 5, 11):
        known = [
            with_body(e, 0.45, -2 if n < fused else 4) for n, e in enumerate(sound("hippocampus"))
        ]
        rarer = known[:fused] if fused < 7 else known[fused:]
        judged(known, must_flag=names(rarer), tally=tally)
    return tally


def small_piece():
    known, tally = [with_body(each, 0.15, 5) for each in sound("hippocampus")], Tally()
    model = ssm.build([each.subject for each in known])
    pieces = (len(model.mean) - len(model.cells.triangles) // 2) // 2
    for each in ssm.judge(model):
        tally.add(
            each.name, flag=" ".join(each.reasons), wrong="dropped" * (pieces < 2), planted=True
        )
    return tally


def lost_part():
    """A horn one voxel thick, and a piece that was left behind."""
    known = list(sound("hippocampus"))
    for at in range(2):
        (mask,) = read_structures(known[at].subject)
        voxels = np.pad(mask.voxels, [(0, 0), (0, 0), (0, 14)])
        i, j, k = np.argwhere(voxels)[voxels.sum() // 2]
        voxels[i, j, k:] = True
        known[at] = known[at].changed(structures=(replace(mask, voxels=voxels),))
    known[2] = with_body(known[2], 0.4, 4)
    return judged(known, must_flag=names(known[:3]))


def another_organ():
    known = list(sound("hippocampus"))
    stranger = sound("kidney")[0].moved(0.3 * np.eye(3))
    return judged([*known, stranger], must_flag=names([stranger]))


def landmark_order():
    """Labelled landmarks, which here guide the build, in another order for two subjects."""
    known, random = list(sound("femur")), np.random.default_rng(0)
    for at, each in enumerate(known):
        marks = np.loadtxt(DATA / "femur/landmarks" / f"{each.subject.name}.txt")[:6]
        order = random.permutation(6) if at < 2 else np.arange(6)
        labels = np.array(["head", "neck", "notch", "medial", "lateral", "tip"])[order]
        known[at] = each.changed(landmarks=marks[order], landmark_labels=tuple(labels.tolist()))
    return judged(known, names(known[:2]))


def refitted():
    """A model's own members, only rotated, must come back as they went in."""
    known, tally = sound("kidney"), Tally()
    model = ssm.build([each.subject for each in known])
    rotations = random_turns(len(known))
    fitted = ssm.fit(model, [each.subject for each in map(Known.moved, known, rotations)])
    for member, again, rotation in zip(model.members, fitted, rotations, strict=True):
        gap = np.linalg.norm(again.points @ rotation.T - member.points, axis=1).mean()
        wrong = f"{gap:.0f} mm off" * bool(gap > 10)
        tally.add(member.name, flag=" ".join(again.warnings), wrong=wrong, planted=True)
    return tally


def misnumbered():
    """Other tools' points and expert landmarks, imported with a fault in their order."""
    random, tally = np.random.default_rng(0), Tally()
    folders = [each for each in sorted((SHARED / "peers").iterdir()) if each.is_dir()]
    for folder in [*folders, DATA / "femur/landmarks", DATA / "skull/landmarks"]:
        files = sorted([*folder.glob("*.particles"), *folder.glob("*.txt")])[:12]
        shapes = np.array([np.loadtxt(each) for each in files])
        count = shapes.shape[1]
        swap, pair = np.arange(count), random.choice(count, 2, replace=False)
        swap[pair] = pair[::-1]
        faults = [
            [random.permutation(count) for _ in shapes],
            [random.permutation(count)],
            [swap],
            [half_turn(shapes[0])],
            [half_turn(shapes[0])] * 4,
        ]
        for orders in faults:
            flags = imported(
                [*map(partial(np.take, axis=0), shapes, orders), *shapes[len(orders) :]]
            )
            # A fault in many subjects is one fault, which is caught only if all of them are named.
            named = "named" * all(flags[: len(orders)])
            tally.add(
                f"{folder.name}, {len(orders)} misnumbered",
                flag=named,
                wrong="not named",
                planted=True,
            )
            for flag in flags[len(orders) :]:
                tally.add(folder.name, flag=flag)
    return tally


def half_turn(points):
    """The order in which the same shape is numbered end for end."""
    centred = points - points.mean(0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1]
    return linear_sum_assignment(cdist(along * [1, -1, -1], along, "sqeuclidean"))[1]


def imported(shapes):
    """Why each is flagged or refused."""
    with tempfile.TemporaryDirectory() as folder:
        for number, points in enumerate(shapes):
            np.savetxt(Path(folder, f"s{number:02}.particles"), points)
        try:
            verdicts = sorted(ssm.judge(ssm.import_points(folder)), key=lambda each: each.name)
        except ssm.InputError as error:
            return [str(error)] * len(shapes)
    return [" ".join(each.reasons) for each in verdicts]


def replaced_structure():
    """`segment` on scans whose structure is gone, and on sound ones that the model has not seen."""
    images, tally = DATA / "hippocampus/images", Tally()
    model = ssm.build(ssm.read_cohort(HIPPOCAMPI[60:90], images=images))
    with tempfile.TemporaryDirectory() as folder:
        for number, label in enumerate(HIPPOCAMPI[115:]):
            scan, kind = read_volume(images / label.name), REPLACEMENTS[number % len(REPLACEMENTS)]
            voxels = replace_structure(scan.voxels, read_volume(label).voxels, kind)
            save(Path(folder, f"{kind} {label.name}"), voxels, scan.to_physical)
            save(Path(folder, f"sound {label.name}"), scan.voxels, scan.to_physical)
        for found in ssm.segment(model, folder):
            name, flag = found.member.name, " ".join(found.member.warnings)
            planted = not name.startswith("sound")
            tally.add(name, flag=flag, wrong="not there" * planted, planted=planted)
    return tally


FAULTS = {
    "prone kidneys": partial(turned, "kidney", [PRONE] * 2),
    "prone kidneys, with sides": partial(turned, "kidney", [PRONE] * 3, table=True),
    "one hippocampus turned, one mirrored": partial(
        turned, "hippocampus", [*random_turns(1), MIRROR]
    ),
    "kidneys in random poses": partial(turned, "kidney", random_turns(14)),
    "kidneys in random poses, with sides": partial(turned, "kidney", random_turns(14), table=True),
    "teeth in random poses": partial(turned, "teeth", random_turns(14)),
    "refitted": refitted,
    "wrong side": wrong_side,
    "other units": other_units,
    "copies": copies,
    "fused pieces": fused_pieces,
    "small piece": small_piece,
    "lost part": lost_part,
    "another organ": another_organ,
    "landmark order": landmark_order,
    "misnumbered": misnumbered,
    "replaced structure": replaced_structure,
}
