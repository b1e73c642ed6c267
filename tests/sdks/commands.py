"""Runs the programs that the SDK tests drive."""

import os
import subprocess


def attempt(*command, cwd=None, env=None):
    """Runs a command with `env` added to the environment, and returns the finished process."""
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


def succeed(*command, **options):
    """Returns the standard output of a command that has to work."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{' '.join(result.args)}\n{result.stdout}{result.stderr}"
    return result.stdout
