"""The program that adoption writes, in TypeScript and Go."""

import json
import os
import shutil
from pathlib import Path

import pytest

from adoption import first_edits, foreign
from harness.account import Account
from sdks.commands import succeed
from sdks.host import build_host
from sdks.packages import GO_WORKSPACE
from sdks.project import InlineProject
from witness.terraform import EVERYTHING, Terraform

INLINE = Path(__file__).parent / "inline"
pytestmark = pytest.mark.full


class Adopted(InlineProject):
    """A project that has adopted a cluster, and compiles its program before each run."""

    example = file = runtime = ""

    def __init__(self, scratch, make_cluster):
        super().__init__(self.example, scratch, "latest")
        self.aws = Account(control=self.account)
        self.program = self.folder / self.file
        self.environment["PATH"] += f"{os.pathsep}{build_host(self.runtime, scratch / 'hosts')}"
        self.pulumi(
            *("import", "--yes", "--skip-preview", "--from=eks-native", "--generate-code=false"),
            *(make_cluster(self.aws), "--", "--program", self.file),
        )

    def preview(self):
        self.build()
        return super().preview()

    def up(self):
        self.build()
        super().up()


class TypeScript(Adopted):
    example, file, runtime = "typescript", "index.ts", "nodejs"
    driver = ("node", "driver.js")

    def build(self):
        shutil.copy(INLINE / "driver.ts", self.folder)
        self.run("tsc")


class Go(Adopted):
    example, file, runtime = "go", "main.go", "go"
    driver = ("./driver",)

    def build(self):
        """The driver takes the function that the program gives to `pulumi.Run`."""
        head, body = self.program.read_text().split("func main() {\n\tpulumi.Run")
        source, overlay = self.folder / "inline.txt", self.folder / "overlay.json"
        source.write_text(f"{head}func main() {{}}\n\nvar program = {body.rstrip().removesuffix('}')}")
        overlay.write_text(json.dumps({"Replace": {str(INLINE / "go/example.go"): str(source)}}))
        build = ["go", "test", "-c", "-vet=off", "-ldflags=-s -w", f"-overlay={overlay}"]
        succeed(*build, "-o", self.folder / "driver", cwd=INLINE / "go", env=GO_WORKSPACE)


@pytest.fixture(params=[TypeScript, Go])
def adopt(request, packages, tmp_path):
    def run(make_cluster):
        project = request.param(tmp_path, make_cluster)
        if request.param is TypeScript:
            (project.folder / "node_modules").symlink_to(packages.node_modules())
        return project

    return run


def test_the_first_upgrade_and_the_first_edit_of_a_template_work_at_once(adopt):
    project = adopt(first_edits.running_cluster)

    assert set(project.preview()) == {"same"}
    first_edits.assert_each_works_at_once(project.aws, project.program, project.up)


@pytest.mark.parametrize("make_cluster", [foreign.as_eksctl, foreign.with_auto_mode])
def test_the_program_changes_nothing(adopt, make_cluster):
    assert set(adopt(make_cluster).preview()) == {"same"}


def test_the_program_of_a_cluster_that_terraform_made_changes_nothing(adopt, tmp_path):
    def make_cluster(aws):
        Terraform(EVERYTHING, tmp_path / "terraform", aws.control).apply(edited=False)
        return "witness"

    assert set(adopt(make_cluster).preview()) == {"same"}
