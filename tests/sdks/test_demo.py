from sdks.commands import succeed
from toolchain.tool import ROOT


def test_every_step_of_the_demo_holds_without_a_warning():
    shown = succeed("python", ROOT / "tests/demo.py")

    assert shown.rstrip().endswith("Every step held")
    assert "warning" not in shown.lower()
