"""Golden traces, through real pytest runs."""

import pytest

from compat.testing.golden import file_name_for

TEST = """
import pytest
from models import Model


@pytest.mark.compat_release("0.7.6", "0.9.0")
def test_fit(compat_fit, compat_golden):
    with compat_golden():
        model = Model()
        model.rate = {rate}
        compat_fit(model)
        assert {succeeds}
"""


def run(project, *options, rate=0.1, succeeds=True):
    project.makepyfile(test_model=TEST.format(rate=rate, succeeds=succeeds))
    return project.runpytest(*options)


def goldens(project):
    return {file.name: file.read_bytes() for file in project.path.glob("golden/test_model/*")}


def test_a_missing_trace_fails_and_names_the_flag(project):
    result = run(project)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["*no golden trace*--compat-update-golden*"])
    assert not goldens(project)


def test_a_change_fails_until_it_is_accepted(project):
    run(project, "--compat-update-golden").assert_outcomes(passed=2)
    recorded = goldens(project)
    assert recorded.keys() == {"test_fit[0.7.6].trace", "test_fit[0.9.0].trace"}
    run(project).assert_outcomes(passed=2)

    changed = run(project, rate=0.2)
    changed.assert_outcomes(failed=2)
    changed.stdout.fnmatch_lines(["*The run differs from*", "*rate*"])
    assert goldens(project) == recorded

    run(project, "--compat-update-golden", rate=0.2).assert_outcomes(passed=2)
    run(project, rate=0.2).assert_outcomes(passed=2)


def test_an_update_keeps_a_trace_that_still_holds_or_whose_test_failed(project):
    run(project, "--compat-update-golden")
    recorded = goldens(project)
    run(project, "--compat-update-golden", rate=0.1000001).assert_outcomes(passed=2)
    run(project, "--compat-update-golden", rate=0.2, succeeds=False).assert_outcomes(failed=2)
    assert goldens(project) == recorded


def test_a_damaged_trace_fails_and_an_update_mends_it(project):
    run(project, "--compat-update-golden")
    (project.path / "golden/test_model/test_fit[0.9.0].trace").write_text("<<<<<<< HEAD")
    run(project).assert_outcomes(passed=1, failed=1)
    run(project, "--compat-update-golden")
    run(project).assert_outcomes(passed=2)


def test_a_block_that_trains_nothing_and_a_name_used_twice_fail_even_in_an_update(project):
    project.makepyfile(
        test_model="""
        import pytest
        from models import Model

        pytestmark = pytest.mark.compat_release("0.9.0")

        def test_idle(compat_golden):
            with compat_golden():
                pass

        def test_twice(compat_golden, compat_fit):
            for name in ("", "again", "again"):
                with compat_golden(name):
                    compat_fit(Model())
        """
    )
    project.runpytest("--compat-update-golden").assert_outcomes(failed=2)
    assert goldens(project).keys() == {"test_twice[0.9.0].trace", "test_twice[0.9.0].again.trace"}


@pytest.mark.parametrize("pair", [("t[a/b]", "t[a:b]"), ("t" * 300, "t" * 301)], ids=["odd", "long"])
def test_two_tests_never_share_a_file(pair):
    first, second = map(file_name_for, pair)
    assert first != second
    assert len(first) < 130
    assert "/" not in first
