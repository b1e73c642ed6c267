"""Projects outside the checkout whose SDK `pulumi package add` has generated from an installed plugin.

The stand-in host only generates. Each function then does what the real one would do to install the SDK,
with the pinned packages, and checks the types of the SDK and the program.
"""

import os
import shutil
from pathlib import Path

from harness.schema import SCHEMA
from sdks.commands import succeed
from sdks.host import build_host
from sdks.project import InlineProject, Project
from sdks.quickstart import filled_in
from toolchain.engines import CLI_MODULE, HOSTS_MODULE, PULUMI_LATEST
from toolchain.node import NODE

INLINE = Path(__file__).parent / "inline"
SDK = "sdks/eks-native"


def _add_package(project, runtime, plugin, scratch):
    """`plugin` is the binary, or the archive of a release."""
    project.environment["PULUMI_HOME"] = scratch / "home"
    project.pulumi("stack", "select", "test")
    project.pulumi("plugin", "install", "resource", "eks-native", SCHEMA["version"], "--file", plugin)
    hosts = {"PATH": f"{build_host(runtime, scratch / 'hosts')}{os.pathsep}{project.environment['PATH']}"}
    add = ["package", "add", f"eks-native@{SCHEMA['version']}"]
    succeed(PULUMI_LATEST.bin / "pulumi", *add, cwd=project.folder, env=project.environment | hosts)


def typescript(plugin, scratch):
    project = InlineProject(filled_in("typescript", scratch), scratch, "latest")
    _add_package(project, "nodejs", plugin, scratch)
    modules = project.folder / "node_modules"
    modules.mkdir()
    for package in (NODE.folder / "node_modules").iterdir():
        (modules / package.name).symlink_to(package)
    (modules / "pulumi-eks-native").symlink_to(project.folder / SDK)
    succeed("npm", "run", "postinstall", cwd=project.folder / SDK)

    shutil.copy(INLINE / "driver.ts", project.folder)
    project.run("tsc")
    project.driver = ["node", "driver.js"]
    return project


def python(plugin, scratch):
    project = Project(filled_in("python", scratch), scratch, "latest")
    _add_package(project, "python", plugin, scratch)
    project.run("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target=site", SDK)
    project.environment["PYTHONPATH"] = project.folder / "site"

    found = project.run("python", "-c", "import pulumi_eks_native; print(pulumi_eks_native.__file__)")
    assert found.startswith(str(project.folder)), "the sandbox's own SDK is in the way"
    project.run("mypy", "--strict", "__main__.py")
    return project


def go(plugin, scratch):
    project = InlineProject(filled_in("go", scratch), scratch, "latest")
    _add_package(project, "go", plugin, scratch)
    # Between them, the modules of the CLI and of sdk-gen pin all that the SDK needs.
    shutil.copy(CLI_MODULE / "go.mod", project.folder)
    (project.folder / "go.sum").write_text(
        "".join((it / "go.sum").read_text() for it in (CLI_MODULE, HOSTS_MODULE))
    )
    module, library = "github.com/eks-native/pulumi-eks-native/sdk/go", "github.com/pulumi/pulumi/sdk/v3"
    project.environment["GOPROXY"] = "off"
    pinned = project.run("go", "list", "-m", "-f", "{{.Version}}", library).strip()
    project.run("go", "mod", "edit", f"-require={library}@{pinned}", f"{SDK}/go.mod")
    project.run("go", "mod", "edit", f"-require={module}@v0.0.0", f"-replace={module}=./{SDK}")

    shutil.copy(INLINE / "go/driver_test.go", project.folder)
    project.run("go", "build", "-mod=mod", f"{module}/...")
    project.run("go", "test", "-mod=mod", "-c", "-vet=off", "-ldflags=-s -w", "-o", "driver")
    project.driver = ["./driver"]
    return project


LANGUAGES = (typescript, python, go)
