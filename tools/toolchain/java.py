"""A JDK, and in `lib` the jars of Pulumi's Java SDK."""

import os
from pathlib import Path

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import CACHE, ROOT, Tool, environment_with, run

POM = ROOT / "tools/java/pom.xml"

JDK = Tool("jdk", pins.JAVA, lambda folder: conda(folder, pins.JAVA), needs=[BOOTSTRAP])


def _variables(_: Path) -> dict[str, str]:
    return {"JAVA_HOME": str(JDK.folder / "lib/jvm")}


def _trust_options(folder: Path) -> list[str]:
    """Have Maven trust the authorities that SSL_CERT_FILE names, as the other package clients do."""
    bundle = os.environ.get("SSL_CERT_FILE")
    if not bundle:
        return []
    store, password = folder / "authorities.p12", "public"
    run(JDK.bin / "java", POM.with_name("TrustStore.java"), bundle, store, password)
    return [f"-Djavax.net.ssl.trustStore={store}", f"-Djavax.net.ssl.trustStorePassword={password}"]


def _fill(folder: Path) -> None:
    run(
        *("mvn", "--batch-mode", "--file", POM, "dependency:copy-dependencies"),
        f"-DoutputDirectory={folder / 'lib'}",
        f"-Dmaven.repo.local={CACHE / 'maven'}",
        *_trust_options(folder),
        env=environment_with([JDK], os.environ | _variables(folder)),
    )
    (folder / "bin").mkdir()
    for name in ("jar", "java", "javac"):
        (folder / "bin" / name).symlink_to(JDK.bin / name)


JAVA = Tool("java", [POM], _fill, needs=[JDK], variables=_variables)
