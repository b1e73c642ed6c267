"""The plugins' archives, from a script that stands for the binary. tests/release installs the real ones."""

import json
import os
import tarfile

import pytest

from distribution.plugins import host
from sdks.commands import attempt, succeed
from toolchain.tool import ROOT, write_script

DIST = ROOT / "tools/dist.py"


def with_notices(folder):
    folder.mkdir()
    (folder / "THIRD-PARTY-NOTICES").write_text("Notices")
    return folder


@pytest.fixture
def binary_with(tmp_path):
    def make(schema, name="built"):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        write_script(tmp_path / name, f"#!/bin/sh\ncat '{tmp_path}/schema.json'\n")
        return tmp_path / name

    return make


@pytest.mark.parametrize("suffix", ["", ".exe"])
def test_each_archive_holds_an_executable_of_the_name_that_pulumi_runs(binary_with, schema, tmp_path, suffix):
    succeed(DIST, "--out", with_notices(tmp_path / "dist"), "plugins", binary_with(schema, f"built{suffix}"))

    for name in ("pulumi-resource-eks-native", "pulumi-converter-eks-native"):
        with tarfile.open(tmp_path / f"dist/{name}-v{schema['version']}-{host()}.tar.gz") as archive:
            assert {entry.name: entry.mode for entry in archive} == {
                name + suffix: 0o755,
                "LICENSE": 0o644,
                "THIRD-PARTY-NOTICES": 0o644,
            }


def test_the_same_binary_gives_the_same_archives_whenever_it_was_built(binary_with, schema, tmp_path):
    binary = binary_with(schema)

    def archives_at(time):
        os.utime(binary, (time, time))
        succeed(DIST, "--out", with_notices(tmp_path / str(time)), "plugins", binary)
        return {archive.name: archive.read_bytes() for archive in (tmp_path / str(time)).glob("*.gz")}

    assert archives_at(1) == archives_at(2) != {}


def test_a_binary_that_the_sdks_would_not_match_is_refused(binary_with, schema, tmp_path):
    result = attempt(
        DIST, "--out", with_notices(tmp_path / "dist"), "plugins", binary_with(schema | {"version": "9.9.9"})
    )

    assert result.returncode != 0
    assert "Run `make schema`" in result.stderr
    assert list((tmp_path / "dist").glob("*.gz")) == []


def test_no_archive_is_made_without_the_notices(binary_with, schema, tmp_path):
    result = attempt(DIST, "--out", tmp_path / "dist", "plugins", binary_with(schema))

    assert "Run the step `notices` first" in result.stderr
    assert list((tmp_path / "dist").iterdir()) == []
