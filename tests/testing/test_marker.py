"""The `compat_release` marker, through real pytest runs."""

import pytest

ON_THREE_RELEASES = """
import pytest
import pytorch_lightning as pl
from models import IMPORTED_UNDER, Model

RELEASES = ["0.7.6", "0.9.0", "1.0.8"]
HAS_RESULTS = hasattr(pl, "TrainResult")


@pytest.fixture
def model():
    return Model()


@pytest.mark.compat_release(*RELEASES)
@pytest.mark.parametrize("epochs", [1, 2])
def test_it(compat_release, epochs, model, compat_fit):
    import models
    import pytorch_lightning

    assert pl is pytorch_lightning and type(model) is models.Model
    assert pl.__version__ == IMPORTED_UNDER == compat_release
    assert HAS_RESULTS == (compat_release == "0.9.0")
    assert compat_fit(model, max_epochs=epochs).weights["weight"].item() == pytest.approx(1 - 0.3 * epochs)
"""
UNMARKED = """
import os
import models
import pytorch_lightning as pl


def test_on_the_real_package():
    import models as again
    import pytorch_lightning

    assert pl is pytorch_lightning and models is again
    assert models.IMPORTED_UNDER == pl.__version__ and pl.__version__.startswith("2.")
    assert "COMPAT_INSTALL" not in os.environ
"""


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_what_a_file_imports_at_its_top_follows_each_release(project, mode):
    project.makepyfile(test_old=ON_THREE_RELEASES)
    result = project.runpytest("-v", "--strict-markers", f"--import-mode={mode}", "-o", "pythonpath=.")
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["*test_it?*0.7.6*PASSED*", "*test_it?*1.0.8*PASSED*"])


def test_unmarked_tests_keep_the_real_package_before_after_and_in_the_same_file(project):
    project.makepyfile(test_a=UNMARKED, test_b=ON_THREE_RELEASES + UNMARKED, test_c=UNMARKED)
    project.runpytest().assert_outcomes(passed=9)


@pytest.mark.slow
def test_workers_of_xdist_agree_on_the_tests_and_stay_apart(project):
    light = "import pytorch_lightning as pl\nVERSION = pl.__version__"  # no torch, which takes seconds in each worker
    project.makepyfile(
        light=light,
        test_old="""
        import pytest
        from light import VERSION

        @pytest.mark.compat_release("0.7.6", "0.8.5", "0.10.0")
        @pytest.mark.parametrize("repeat", range(4))
        def test_marked(compat_release, repeat):
            assert VERSION == compat_release

        @pytest.mark.parametrize("repeat", range(4))
        def test_unmarked(repeat):
            assert VERSION == "0.9.0"
        """,
    )
    project.runpytest_subprocess("-p", "xdist", "-n2", "--compat-release=0.9.0").assert_outcomes(passed=16)


@pytest.mark.slow
@pytest.mark.parametrize("marker", ["", '@pytest.mark.compat_release("0.9.0")'])
def test_nothing_is_imported_until_it_is_needed(project, marker):
    project.makepyfile(
        f"""
        import sys
        import pytest

        {marker}
        def test_it():
            assert not {{"torch", "lightning", "pytorch_lightning"}} & sys.modules.keys()
            assert ("compat.testing.session" in sys.modules) == {bool(marker)}
        """
    )
    project.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_package_with_its_tests_inside_is_copied_around_them(project):
    project.makepyfile(
        **{
            "app/__init__": "",
            "app/settings": "SIZE = 3",
            "app/nets/__init__": "from .base import VERSION",
            "app/nets/base": "from pytorch_lightning import __version__ as VERSION",
            "app/tests/__init__": "",
            "app/tests/conftest": """
                import pytest
                from app import settings

                @pytest.fixture
                def small(monkeypatch):
                    monkeypatch.setattr(settings, "SIZE", 1)
                """,
            "app/tests/test_nets": """
                import pytest
                from .. import nets, settings

                pytestmark = pytest.mark.compat_release("0.8.5", "0.9.0")

                class TestNets:
                    def test_it(self, compat_release, small):
                        assert (nets.VERSION, settings.SIZE) == (compat_release, 1)
                """,
        }
    )
    project.runpytest().assert_outcomes(passed=2)


def test_a_fixture_of_the_whole_file_is_built_and_torn_down_under_each_release(project):
    project.makepyfile(
        """
        import pytest

        pytestmark = pytest.mark.compat_release("0.8.5", "0.9.0")
        events = []

        @pytest.fixture(scope="module")
        def version():
            import pytorch_lightning as pl
            events.append(pl.__version__)
            yield pl.__version__
            import pytorch_lightning as pl
            events.append(pl.__version__)

        @pytest.mark.parametrize("repeat", range(2))
        def test_it(version, compat_release, repeat):
            assert version == compat_release
            assert events == {"0.8.5": ["0.8.5"], "0.9.0": ["0.8.5", "0.8.5", "0.9.0"]}[version]
        """
    )
    project.runpytest().assert_outcomes(passed=4)


def test_an_import_that_one_release_lacks_fails_on_that_release_alone(project):
    project.makepyfile(
        """
        import pytest
        from pytorch_lightning import TrainResult

        @pytest.mark.compat_release("0.9.0", "0.7.6", "0.10.0")
        def test_it():
            assert TrainResult
        """
    )
    result = project.runpytest()
    result.assert_outcomes(passed=2, errors=1)
    result.stdout.fnmatch_lines(["*0.7.6 has no pytorch_lightning.TrainResult*"])


def test_a_marker_that_conftest_adds_reaches_the_files_imports_too(project):
    project.makeconftest(
        """
        def pytest_collection_modifyitems(items):
            import pytest
            items[0].add_marker(pytest.mark.compat_release("0.8.5"))
        """
    )
    project.makepyfile("import models\ndef test_it(): assert models.IMPORTED_UNDER == '0.8.5'")
    project.runpytest().assert_outcomes(passed=1)


def test_options_are_those_of_install_and_fit_adds_no_warning_of_its_own(project):
    project.makepyfile(
        """
        import pytest
        from models import Model

        class Plain(Model):
            def training_step(self, batch, batch_idx):
                return (self.weight * batch).sum()

        @pytest.mark.compat_release("1.0.8", strict=True)
        @pytest.mark.parametrize("cls", ["Plain", "Model"])
        def test_it(compat_fit, cls):
            compat_fit(globals()[cls]())
        """
    )
    result = project.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED*Model*"])


def test_conftest_needs_a_release_for_the_whole_run(project):
    project.makeconftest("import models\nimport pytest\nmodel = pytest.fixture(lambda: models.Model(), name='model')")
    project.makepyfile(
        """
        import pytest

        @pytest.mark.compat_release("0.7.6")
        def test_it(model, compat_fit):
            assert compat_fit(model).trainer.global_step == 3
        """
    )
    refused = project.runpytest()
    refused.assert_outcomes(errors=1)
    refused.stdout.fnmatch_lines(["*conftest.py imported the real pytorch_lightning*set `compat_release = VERSION`*"])
    project.makeini("[pytest]\ncompat_release = 0.9.0")
    project.runpytest().assert_outcomes(passed=1)


def test_a_unittest_case_takes_one_release(project):
    project.makepyfile(
        """
        import unittest
        import models
        import pytest

        class Case(unittest.TestCase):
            @pytest.mark.compat_release("0.8.5")
            def test_one(self):
                assert models.IMPORTED_UNDER == "0.8.5"

            @pytest.mark.compat_release("0.8.5", "0.9.0")
            def test_two(self):
                pass
        """
    )
    result = project.runpytest()
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*cannot repeat a unittest test*"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name each release in quotes"),
        ("(0.10)", "name each release in quotes"),
        ('("3.1")', "3.1 is not supported"),
        ('("0.9.0", stict=True)', "no option 'stict'"),
    ],
)
def test_a_wrong_marker_is_named(project, arguments, cause):
    project.makepyfile(f"import pytest\n@pytest.mark.compat_release{arguments}\ndef test_it(): pass")
    result = project.runpytest()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"*test_it: *{cause}*"])


def test_a_wrong_release_for_the_whole_run_is_a_usage_error(project):
    result = project.runpytest("--compat-release=banana")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*'banana' is not a version*"])
