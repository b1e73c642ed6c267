"""Cargo.toml has the version. Whatever else names it must agree."""

import re
import tomllib

from harness.schema import ROOT, SCHEMA

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
MENTION = re.compile(r"(?:eks[-_]native(?:</artifactId>\s*<version>|[ @-]v?)|\bVERSION=)(\d+\.\d+\.\d+)")


def test_the_schema_and_so_every_sdk_has_the_version():
    assert SCHEMA["version"] == VERSION, "run `make schema`"


def test_the_manual_and_the_examples_name_no_other_version():
    files = [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("templates/*/Pulumi.yaml"),
        ROOT / "examples/java/pom.xml",
    ]

    named = {(file.name, version) for file in files for version in MENTION.findall(file.read_text())}

    assert ("pom.xml", VERSION) in named
    assert {name for name, version in named if version != VERSION} == set()
