import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, so that a failure repeats; without a deadline, as the first example compiles the kernels.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mirror():
    """The folder of public data sets. Tests reach no network, so without it they are skipped."""
    folder = os.environ.get("MINERS_MIRROR")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data sets: set MINERS_MIRROR to a folder that holds them")
    return Path(folder).resolve()
