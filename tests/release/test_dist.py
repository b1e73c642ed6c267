"""The files of `make dist`."""

import json
import tarfile
import zipfile

import pytest

from distribution.plugins import KINDS, host
from harness.schema import ROOT, SCHEMA
from sdks.commands import succeed
from sdks.from_binary import LANGUAGES
from sdks.quickstart import assert_deploys

VERSION = SCHEMA["version"]
ARCHIVES = {kind: f"pulumi-{kind}-eks-native-v{VERSION}-{host()}.tar.gz" for kind in KINDS}
NOTICES = "THIRD-PARTY-NOTICES"
WHEEL, TARBALL = f"pulumi_eks_native-{VERSION}-py3-none-any.whl", f"pulumi-eks-native-{VERSION}.tgz"


def test_the_checksums_cover_every_file_and_hold(dist):
    report = succeed("sha256sum", "--check", f"pulumi-eks-native-v{VERSION}-checksums.txt", cwd=dist)

    assert set(report.splitlines()) == {
        f"{name}: OK" for name in (*ARCHIVES.values(), WHEEL, TARBALL, NOTICES)
    }


def test_every_package_carries_the_licence(dist):
    licence = (ROOT / "LICENSE").read_bytes()
    for name, member in {**dict.fromkeys(ARCHIVES.values(), "LICENSE"), TARBALL: "package/LICENSE"}.items():
        with tarfile.open(dist / name) as archive:
            assert archive.extractfile(member).read() == licence, name
    with zipfile.ZipFile(dist / WHEEL) as wheel:
        assert [wheel.read(name) for name in wheel.namelist() if name.endswith("/LICENSE")] == [licence]


def test_each_archive_has_the_notices_of_the_libraries_that_the_binary_links(dist):
    for name in ARCHIVES.values():
        with tarfile.open(dist / name) as archive:
            notices = archive.extractfile(NOTICES).read().decode()
        for expected in ("aws-sdk-eks", "aws-lc-sys", "tokio", "Permission is hereby granted"):
            assert expected in notices


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_providers_archive_gives_an_sdk_that_deploys_the_quickstart(dist, language, tmp_path):
    assert_deploys(language(dist / ARCHIVES["resource"], tmp_path))


def test_the_archives_and_the_wheel_are_all_that_a_user_needs(dist, user):
    assert "eks-native" in user.stack.preview(fails=True).text

    for kind, archive in ARCHIVES.items():
        user.install(kind, dist / archive)

    user.assert_deploys_imports_and_refreshes()


def test_npm_installs_the_tarball_and_it_asks_for_this_plugin(dist, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    succeed("npm", "install", "--ignore-scripts", "--no-audit", dist / TARBALL, cwd=tmp_path)

    script = """
        const eks = require("pulumi-eks-native"), { pulumi } = require("pulumi-eks-native/package.json");
        console.log(JSON.stringify([eks.eks.Cluster.__pulumiType, pulumi.name, pulumi.version]))"""
    loaded = json.loads(succeed("node", "--eval", script, cwd=tmp_path))

    assert loaded == ["eks-native:eks:Cluster", "eks-native", VERSION]
