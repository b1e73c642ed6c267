import json
import os

import pytest

from sdks.commands import succeed
from sdks.packages import SDK, Packages
from toolchain import catalog
from toolchain.tool import ROOT, locked


@pytest.fixture(scope="session")
def sdk():
    """The folder of `make sdks`, up to date."""
    missing = [name for name, tool in catalog.TOOLS.items() if not tool.installed]
    assert not missing, f"run `make tools` to install {', '.join(missing)}"
    with locked(ROOT / ".build/sdks.lock"):
        succeed("make", "sdks", cwd=ROOT, env={"MAKEFLAGS": ""})
    return SDK


@pytest.fixture(scope="session")
def packages(sdk, tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return Packages((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "packages")


@pytest.fixture(scope="session")
def schema():
    return json.loads((ROOT / "schema.json").read_text())
