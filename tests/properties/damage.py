"""Strategies that spoil a good file a little, which reaches further into a parser than noise does."""

import copy

from hypothesis import strategies as st

ODD_VALUES = [None, True, -1, 0, 1e400, float("nan"), 10**30, "", "text", [], [None], [[]], {}, {"a": None}]


@st.composite
def spliced(draw, whole, pieces):
    """`whole`, text or bytes, with a few short stretches replaced by `pieces`."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(whole)))
        whole = whole[:start] + draw(pieces) + whole[start + draw(st.integers(0, 4)) :]
    return whole


@st.composite
def with_an_odd_value(draw, document):
    """A JSON `document` in which one value, at any depth, is gone or of another kind."""
    parent = document = copy.deepcopy(document)
    while True:
        key = draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and draw(st.integers(0, 4))):
            break
        parent = parent[key]
    if draw(st.integers(0, 4)):
        parent[key] = draw(st.sampled_from(ODD_VALUES))
    else:
        del parent[key]
    return document
