"""The real kubectl, which gets its tokens from the real AWS CLI."""

import subprocess
import tempfile
from collections.abc import Mapping


def kubectl(kubeconfig: str, environment: Mapping[str, str], *arguments: str, fails: bool = False) -> str:
    """What it prints, or with `fails=True` its error."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(kubeconfig)
        file.flush()
        command = ["kubectl", f"--kubeconfig={file.name}", *arguments]
        # The AWS CLI keeps a cache in the home folder.
        with tempfile.TemporaryDirectory() as home:
            run = subprocess.run(
                command, env={**environment, "HOME": home}, capture_output=True, text=True, timeout=120
            )
    assert bool(run.returncode) == fails, run.stdout + run.stderr
    return run.stderr if fails else run.stdout
