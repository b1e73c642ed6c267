"""Counterparts of pulumi-eks's examples and test programs, without their workloads."""

import pkgutil

import pytest

# Without this, a failed check would not show the values that it compared.
pytest.register_assert_rewrite(*(f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)))
