import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and small matrices gain nothing from more threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real cohorts, peers' results and the scorer, read in place."""
    folder = Path(os.environ.get("SSM_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"the real data is not in {folder}; set SSM_SHARED to its folder")
    return folder
