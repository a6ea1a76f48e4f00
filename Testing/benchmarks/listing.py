"""CPU time of listing large cohorts and of reading large tables, at two sizes.

Run it as `python Testing/benchmarks/listing.py`. The smaller size is that of TotalSegmentator's
public data set, and the larger is ten times that.
"""

import sys
import tempfile
import time
from pathlib import Path

from SSMCorrespondenceLib import read_cohort
from SSMCorrespondenceLib.io.tables.reader import read_table
from SSMCorrespondenceLib.io.tables.writer import write_table

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.input_files import workbook

STRUCTURES = ["liver", *(f"rib_{number}" for number in range(116))]
COLUMNS = 20


def touch(folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / f"{name}.nii.gz").touch()


def jobs(root: Path, count: int) -> dict:
    names = [f"sub-{number}" for number in range(count)]
    header = ["participant_id", *(f"v{number}" for number in range(COLUMNS - 1))]
    rows = [[name, *(at / 7 + n for n in range(COLUMNS - 1))] for at, name in enumerate(names)]
    for at, name in enumerate(names):
        touch(root / f"total/s{at}/segmentations", STRUCTURES)
        touch(root / f"bids/{name}/anat", [f"{name}_T1w", f"{name}_dseg"])
    touch(root / "nnunet/labelsTr", names)
    touch(root / "nnunet/imagesTr", [f"{name}_0000" for name in names])
    write_table(root / "bids/participants.tsv", header, rows)
    workbook(root / "table.xlsx", subjects=[header, *rows])
    return {
        "TotalSegmentator": lambda: read_cohort(root / "total", labels="liver"),
        "BIDS": lambda: read_cohort(root / "bids", labels=(), images=root / "bids"),
        "nnU-Net": lambda: read_cohort(root / "nnunet"),
        "CSV": lambda: read_table(root / "bids/participants.tsv").rows,
        "workbook": lambda: read_table(root / "table.xlsx").rows,
    }


def main() -> None:
    for count in (1200, 12_000):
        with tempfile.TemporaryDirectory() as folder:
            for name, job in jobs(Path(folder), count).items():
                start = time.process_time()
                assert len(job()) == count
                print(
                    f"{name}, {count:,} subjects: {time.process_time() - start:.2f} s", flush=True
                )


if __name__ == "__main__":
    main()
