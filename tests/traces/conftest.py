import pytest
from traces import ports


@pytest.fixture(scope="session")
def old_regression(tmp_path_factory):
    return ports.record_old(tmp_path_factory.mktemp("traces") / "regression.trace", ports.OldRegression)


@pytest.fixture(scope="session")
def old_gan(tmp_path_factory):
    return ports.record_old(tmp_path_factory.mktemp("traces") / "gan.trace", ports.OldGan, checkpoint_callback=False)
