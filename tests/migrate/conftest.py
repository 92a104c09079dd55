import pytest
from migrate.forks import Forks


@pytest.fixture(scope="session")
def forks():
    forks = Forks()
    yield forks
    forks.close()
