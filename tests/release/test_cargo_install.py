"""The way in for a user who has Rust and the repository's URL. It builds the last commit."""

import os
import subprocess

import pytest

from distribution.plugins import KINDS
from harness.schema import ROOT
from sdks.from_binary import LANGUAGES
from sdks.quickstart import assert_deploys


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    assert "CARGO_TARGET_DIR" in os.environ, "run `make test-release`, which reuses the compiled AWS SDK"
    root = tmp_path_factory.mktemp("cargo")
    # The optimiser, which takes ten times as long, is tested in the archives.
    install = [
        "cargo",
        "install",
        "--debug",
        "--locked",
        "--git",
        ROOT.as_uri(),
        "eks-native",
        "--root",
        root,
    ]
    # In a shared target folder, Cargo would mistake this checkout's build of our crates and its clone's.
    clean = ["cargo", "clean", "--manifest-path", ROOT / "Cargo.toml", "--workspace", "--locked"]
    for command in (clean, install, clean):
        subprocess.run(command, cwd=root, check=True)
    return root / "bin/pulumi-resource-eks-native"


def test_the_one_binary_that_cargo_installs_serves_as_both_plugins(binary, user):
    for kind in KINDS:
        user.install(kind, binary)

    user.assert_deploys_imports_and_refreshes()


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_gives_an_sdk_that_deploys_the_quickstart(binary, language, tmp_path):
    assert_deploys(language(binary, tmp_path))
