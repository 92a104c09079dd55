"""The editor changes only what it is asked to, in the file's own style, and knows where each line went."""

import ast
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compat.tools.analysis import Project, Source
from compat.tools.analysis.syntax import CannotRewrite
from compat.tools.editing.editor import Editor
from compat.tools.editing.history import line_in


class Edited:
    def __init__(self, text):
        self.source = Source(Path("model.py"), textwrap.dedent(text).lstrip("\n").encode())
        self.project = Project([self.source], None)
        self.edit = Editor(self.project, [self.source.path])

    def call(self, name):
        return self.project.calls(name)[0]

    def statement(self, name):
        return self.project.statement_of(self.call(name))

    def argument(self, name):
        return next(each.value for each in self.project.nodes(ast.keyword) if each.arg == name)

    def gives(self, text):
        self.result = self.edit.finish()[self.source]
        assert self.result.text == textwrap.dedent(text).lstrip("\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a()\n\n# why\nold()  # and how\n\nb()\n", "a()\n\nb()\n"),
        ("a()\n\n# both\nold()\nb()\n", "a()\n\n# both\nb()\n"),
        ("a()\n# x = other()\nold()\n\nb()\n", "a()\n# x = other()\n\nb()\n"),
        ("# licence\nold()\n\nb()\n", "# licence\n\nb()\n"),
        ("def f():\n    # why\n    old()\n", "def f():\n    pass\n"),
        ("def f():\n    old()\n\n    b()\n", "def f():\n    b()\n"),
        ("if x: old()\nb()\n", "if x:\n    pass\nb()\n"),
        ("a(); old(); b()  # all\n", "a()\nb()  # all\n"),
        ("a()\nold()", "a()"),
    ],
)
def test_a_comment_goes_with_the_only_statement_that_it_is_about(before, after):
    file = Edited(before)
    file.edit.instead(file.statement("old"))
    file.gives(after)


def test_new_code_does_not_come_between_a_comment_and_its_statement():
    file = Edited("def f():\n    # the loss\n    loss()\n")
    file.edit.before(file.statement("loss"), "new()")
    file.gives("def f():\n    new()\n    # the loss\n    loss()\n")


def test_a_method_is_added_below_the_last_comment_of_the_one_before():
    file = Edited("class A:\n\tdef f(self):\n\t\ta()\n\t\t# b()\n\n# the end\n")
    file.edit.add_method(file.project.classes[0], 'def g(self):\n    if x:\n        return """a\n    b"""')
    file.gives(
        "class A:\n\tdef f(self):\n\t\ta()\n\t\t# b()\n\n"
        '\tdef g(self):\n\t\tif x:\n\t\t\treturn """a\n    b"""\n\n# the end\n'
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(a, old=1, b=2)", "f(a, b=2, new=3)"),
        ("f(\n    a,  # one\n    # why\n    old=1,  # two\n)", "f(\n    a,  # one\n    new=3,\n)"),
        ("f(\n    # all\n    old=1,\n    b=2\n)", "f(\n    # all\n    b=2,\n    new=3,\n)"),
        ("f(\n    old=1,\n    # b=2,\n)", "f(\n    new=3,\n    # b=2,\n)"),
        ("f(old=1,\n  b=(2),\n  **c)", "f(b=(2),\n  **c,\n  new=3)"),
        ("f('#,)', old=(1, 2), é='é')", "f('#,)', é='é', new=3)"),
        (f"f({'a' * 110}, old=1)", f"f(\n    {'a' * 110},\n    new=3,\n)"),
    ],
)
def test_a_call_keeps_its_layout(before, after):
    file = Edited(before)
    file.edit.arguments(file.call("f"), {file.argument("old"): []}, ["new=3"])
    file.gives(after)


def test_a_generator_gets_parentheses_when_it_is_no_longer_alone():
    file = Edited("f(x\nfor x in y)")
    file.edit.arguments(file.call("f"), {}, ["new=3"])
    file.gives("f((x\nfor x in y), new=3)")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("old().x", "(a or 'b').x"),
        ("(old()).x", "(a or 'b').x"),
        ("old()[0]", "(a or 'b')[0]"),
        ("x and old()", "x and (a or 'b')"),
        ("f(old())", "f(a or 'b')"),
        ("f'{old():3}'", "f'{(a or \"b\"):3}'"),
    ],
)
def test_new_code_means_the_same_in_any_place(before, after):
    file = Edited(before)
    file.edit.replace(file.call("old"), "a or 'b'")
    file.gives(after)


def test_edits_inside_each_other_all_count():
    file = Edited("@one\n@two\ndef f(a, b=(1)):\n    return g(h(1), old=2)\n")
    function = file.source.tree.body[0]
    file.edit.drop_decorator(function, function.decorator_list[0])
    file.edit.rename("renamed", function)
    file.edit.set_parameters(function, "a")
    file.edit.take_first(file.call("g"))
    file.edit.arguments(file.call("g"), {file.argument("old"): ["new=2"]})
    file.edit.arguments(file.call("g"), {}, ["more=3"])
    file.edit.replace(file.call("h"), "k")
    file.gives("@two\ndef renamed(a):\n    return g(k, new=2, more=3)[0]\n")


def test_nothing_is_put_between_the_branches_of_an_if():
    file = Edited("if a:\n    pass\nelif b():\n    pass\n")
    with pytest.raises(CannotRewrite, match="elif"):
        file.edit.before(file.statement("b"), "new()")


def test_lines_are_followed_both_ways_even_where_they_look_alike():
    file = Edited("a()\nsame()\nsame()\nb()\n")
    file.edit.after(file.statement("a"), "same()", "same()")
    file.edit.instead(file.statement("b"), "c()", "d()")
    file.gives("a()\nsame()\nsame()\nsame()\nsame()\nc()\nd()\n")
    assert [line_in(file.result, file.source, line) for line in range(1, 5)] == [1, 4, 5, 6]
    assert [line_in(file.source, file.result, line) for line in range(1, 8)] == [1, 1, 1, 2, 3, 4, 4]


AWKWARD = '''\
#!/usr/bin/env python
"""A # docstring (
"""
import os; import sys  # both
class A: x = 1; y = 2
@decorated(
    a=1,  # one
)
class B(A):

  # a comment
  def f(self, a: "x:y" = (1, 2)) -> dict:
    if a: return f(a, 'é#)')
    elif g(): h(1,
                2)
    else:
       k(\'\'\'
 text\'\'\', *a, b=lambda: 0, **c); m()
       # below
    try: n()
    except E: o(x for x in y)
    finally:
      with p() as q, \\
          r():
        return [s(
        )]
\x0c
match t():
    case 1: u()
for v in w(): continue
else: z()'''


@given(st.data(), st.sampled_from(["\n", "\r\n"]))
@settings(max_examples=150, deadline=None, database=None, derandomize=True)
def test_any_edits_of_the_text_do_what_the_same_edits_of_the_tree_do(data, newline):
    source = Source(Path("model.py"), AWKWARD.replace("\n", newline).encode())
    project, expected = Project([source], None), ast.parse(AWKWARD)
    edit, twins = Editor(project, [source.path]), dict(zip(ast.walk(source.tree), ast.walk(expected), strict=True))
    statements = [each for each in twins if isinstance(each, ast.stmt) and "elif" not in source.lines[each.lineno - 1]]
    new = "if new:\n    new(\n        1,\n    )"
    for call in data.draw(st.lists(st.sampled_from(project.nodes(ast.Call)), unique=True)):
        edit.arguments(call, {}, ["added=1"])
        twins[call].keywords.append(ast.keyword("added", ast.Constant(1)))
    for statement in data.draw(st.lists(st.sampled_from(statements), unique=True, min_size=1, max_size=5)):
        side = data.draw(st.sampled_from(["before", "instead", "after"]))
        getattr(edit, side)(statement, new)
        field = next(
            name for name, value in ast.iter_fields(project.parent(statement)) if value is project.block_of(statement)
        )
        block = getattr(twins[project.parent(statement)], field)
        place = block.index(twins[statement])
        block[place + (side == "after") : place + (side != "before")] = ast.parse(new).body
    result = edit.finish()[source]
    assert ast.dump(result.tree) == ast.dump(expected)
    assert result.text.count("\n") == result.text.count(newline)


def test_a_call_is_broken_up_for_an_argument_of_several_lines():
    file = Edited("f(a, old=1)")
    file.edit.arguments(file.call("f"), {file.argument("old"): ["new=[\n    1,\n]"]})
    file.gives("f(\n    a,\n    new=[\n        1,\n    ],\n)")
