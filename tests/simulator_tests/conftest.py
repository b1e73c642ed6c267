import pytest

from simulator_tests.account import Account


@pytest.fixture
def aws():
    return Account()
