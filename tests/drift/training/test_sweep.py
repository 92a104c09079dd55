import re
import warnings

import pytest
from drift.training import sweep

import compat

RECORDED = sweep.recorded()
MINORS = range(2, 14)

# What still differs, as a pattern for its cases and the versions that it holds for. docs/drift-training.md has it too.
WARNED = {r"Bag.*scale_grad": (MINORS, "count of the wrong index")}
UNWARNED = {
    r"GroupNorm\(4, 4\), x\(1, 4, 1\)": range(2, 5),
    r"parametrizations.spectral_norm": [9],
    # The outputs have their NaNs, and so have some gradients. Only which of the others have them differs.
    r"^layer.*\[1, 1, 1\]\)\.bool|^layer.*triu\(\)\.bool": range(2, 9),
    r"^infer.*(LogSigmoid|Softshrink)|NAN, 1\)\], 0\.5, INF": MINORS,
}


def imitate(minor):
    compat.install("0.9.0" if minor < 7 else "1.5.10", torch=f"1.{minor}")


def agrees(case, minor):
    try:
        return sweep.agree(sweep.digest(sweep.outcome(case)), RECORDED[case][minor])
    except Exception:
        return False


def is_excused(case, minor):
    excuses = {**UNWARNED, **{pattern: minors for pattern, (minors, _) in WARNED.items()}}
    return any(minor in minors and re.search(pattern, case) for pattern, minors in excuses.items())


def differing(pattern, minor):
    cases = [case for case in RECORDED if minor in RECORDED[case] and re.search(pattern, case)]
    return [case for case in cases if not agrees(case, minor)]


def test_every_case_is_recorded():
    assert list(RECORDED) == list(dict.fromkeys(case for cases in sweep.GROUPS.values() for case in cases))


@pytest.mark.parametrize("group", sweep.GROUPS)
@pytest.mark.parametrize("minor", [pytest.param(m, marks=[] if m in (6, 12) else pytest.mark.slow) for m in MINORS])
def test_gives_what_that_torch_gave(minor, group):
    imitate(minor)
    cases = [case for case in sweep.GROUPS[group] if minor in RECORDED[case] and not is_excused(case, minor)]
    assert cases
    assert [case for case in cases if not agrees(case, minor)] == []


@pytest.mark.parametrize("group", sweep.GROUPS)
def test_each_group_differs_without_the_patches(group):
    assert not all(agrees(case, 4) for case in sweep.GROUPS[group] if 4 in RECORDED[case] and not is_excused(case, 4))


@pytest.mark.parametrize("pattern", WARNED)
def test_warns_of_what_it_cannot_restore(pattern):
    minors, words = WARNED[pattern]
    for minor in minors[0], minors[-1]:
        imitate(minor)
        cases = differing(pattern, minor)
        assert cases
        for case in cases:
            compat.diagnostics.start_afresh()
            with pytest.warns(compat.diagnostics.ReleaseDifferenceWarning, match=words):
                list(sweep.run(case))


@pytest.mark.parametrize("pattern", UNWARNED)
def test_no_excuse_has_outlived_its_difference(pattern):
    imitate(minor := UNWARNED[pattern][-1])
    assert differing(pattern, minor)


@pytest.mark.parametrize(
    "case",
    [
        "call(nn.Upsample(None, 2, 'nearest'), x(1, 1, 3, 3))",
        "layer(nn.Transformer(4, 2, 1, 1, 6), x(3, 2, 4), y(3, 2, 4), src_key_padding_mask=torch.eye(2, 3).bool())",
        "call(F.kl_div, x(2, 3), p(3), reduction='sum')",
        "layer(nn.EmbeddingBag(3, 2), t([1, 2]))",
        "steps(optim.RAdam)",
        "rates(lambda o: sched.SequentialLR(o, [sched.StepLR(o, 1), sched.StepLR(o, 2)], [2]), 'plain')",
    ],
)
@pytest.mark.parametrize("minor", [3, 6, 13])
def test_ordinary_use_is_not_warned_of(case, minor):
    imitate(minor)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", "enable_nested_tensor")
        assert sweep.run(case)
