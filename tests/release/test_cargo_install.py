"""The way in for a user who has Rust and the repository's URL. It builds the last commit."""

import os
import subprocess

import pytest

from distribution.plugins import KINDS
from harness.schema import ROOT


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    assert "CARGO_TARGET_DIR" in os.environ, "run `make test-release`, which reuses the compiled AWS SDK"
    root = tmp_path_factory.mktemp("cargo")
    install = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "eks-native", "--root", root]
    # In a shared target folder, Cargo would mistake this checkout's build of our crates and its clone's.
    clean = ["cargo", "clean", "--manifest-path", ROOT / "Cargo.toml", "--workspace", "--locked", "--release"]
    for command in (clean, install, clean):
        subprocess.run(command, cwd=root, check=True)
    return root / "bin/pulumi-resource-eks-native"


def test_the_one_binary_that_cargo_installs_serves_as_both_plugins(binary, user):
    for kind in KINDS:
        user.install(kind, binary)

    user.assert_deploys_imports_and_refreshes()
