"""Builds each generated SDK into the package that a user would install, once for all workers."""

import shutil
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from distribution.sdks import build_npm_tarball, build_wheel
from sdks.commands import succeed
from toolchain.java import JAVA
from toolchain.node import NODE
from toolchain.tool import ROOT, Tool

SDK = ROOT / "sdk"
GO_WORKSPACE = {"GOWORK": ROOT / "tests/sdks/go.work", "GOPROXY": "off"}


@dataclass(frozen=True)
class Packages:
    folder: Path

    def python(self):
        """The unpacked wheel."""
        return self._once("python", _unpack_wheel) / "installed"

    def node_modules(self):
        """The unpacked tarball among the pinned npm packages."""
        return self._once("nodejs", _unpack_tarball) / "node_modules"

    def java_classpath(self):
        """The SDK's jar and those that it needs."""
        return [self._once("java", _build_jar) / "sdk.jar", *java_libraries()]

    def _once(self, language, build):
        package = Tool(language, [], build, parent=self.folder)
        package.install()
        return package.folder


def _unpack_wheel(folder):
    build_wheel(folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "installed")


def _unpack_tarball(folder):
    modules = folder / "node_modules"
    modules.mkdir()
    for package in (NODE.folder / "node_modules").iterdir():
        (modules / package.name).symlink_to(package)
    build_npm_tarball(folder)
    with tarfile.open(next(folder.glob("*.tgz"))) as tarball:
        tarball.extractall(folder, filter="data")
    (folder / "package").rename(modules / "pulumi-eks-native")


def _build_jar(folder):
    classes = folder / "classes"
    compile_java((SDK / "java/src").rglob("*.java"), java_libraries(), classes, release=11)
    # The SDK's Gradle build writes this resource.
    version = classes / "com/pulumi/eks-native/version.txt"
    version.parent.mkdir()
    shutil.copy(SDK / "dotnet/version.txt", version)
    succeed("jar", "--create", "--file", folder / "sdk.jar", "-C", classes, ".")


def java_libraries():
    return sorted((JAVA.folder / "lib").glob("*.jar"))


def compile_java(sources, classpath, out, release=17):
    jars = ":".join(map(str, classpath))
    succeed("javac", "-J-XX:TieredStopAtLevel=1", f"--release={release}", "-cp", jars, "-d", out, *sources)
