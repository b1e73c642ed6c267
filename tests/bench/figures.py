"""What was measured, against what, and whether that meets its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import median

PEER = "the peer"


@dataclass(frozen=True)
class Figure:
    """The median of `ours` should be at most `limit` times the median of `theirs`."""

    measure: str
    unit: str
    ours: Sequence[float]
    against: str
    theirs: Sequence[float]
    limit: Fraction

    @property
    def is_met(self) -> bool:
        return median(self.ours) <= self.limit * median(self.theirs)

    def samples(self) -> str:
        ours, theirs = (", ".join(map(self._amount, runs)) for runs in (self.ours, self.theirs))
        return f"{self.measure}: {ours}; {self.against}: {theirs}"

    def row(self) -> list[str]:
        ours, theirs = median(self.ours), median(self.theirs)
        return [
            *(self.measure, self._amount(ours), f"{self.against}: {self._amount(theirs)}"),
            *(_ratio(ours / theirs) if theirs else "", _ratio(float(self.limit))),
            "met" if self.is_met else "**missed**",
        ]

    def _amount(self, value: float) -> str:
        return f"{value:.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def _ratio(value: float) -> str:
    return f"1/{1 / value:.3g}" if 0 < value < 0.25 else f"{value:.3g}"


def table(figures: Sequence[Figure]) -> str:
    header = ["Measure", "eks-native", "Against", "Ratio", "At most", "Target"]
    rows = [header, ["---"] * len(header), *(figure.row() for figure in figures)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
