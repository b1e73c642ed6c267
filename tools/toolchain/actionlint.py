"""The checker of GitHub Actions workflows."""

from toolchain import pins
from toolchain.bootstrap import BOOTSTRAP, conda
from toolchain.tool import Tool

ACTIONLINT = Tool(
    "actionlint", pins.ACTIONLINT, lambda folder: conda(folder, pins.ACTIONLINT), needs=[BOOTSTRAP]
)
