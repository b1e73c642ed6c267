"""Adds up the figures that the sweep and the soak record."""

from collections import defaultdict


def pytest_terminal_summary(terminalreporter):
    figures = defaultdict(list)
    for report in terminalreporter.getreports(""):
        if report.when == "teardown":
            for name, value in report.user_properties:
                figures[name].append(value)
    for name, values in figures.items():
        terminalreporter.line(f"{name}: {sum(values)} in {len(values)} tests, at most {max(values)} in one")
