"""Adding hooks to a module, and giving a hook the parameters that Lightning 2 passes."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Mapping, Sequence

from compat.tools.analysis import Class, Function, lightning2
from compat.tools.analysis.classes import ROLE_CLASSES
from compat.tools.analysis.facts.hooks import optional_parameters
from compat.tools.analysis.facts.inheritance import (
    has_unread_base,
    method_order,
    onward_calls,
    onward_statement,
    owner_of,
    unused_member,
    uses_of_method,
    with_heirs,
)
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    calls_in,
    is_plain,
    last_name,
    parameter_names,
    receiver_of,
    returns_nothing,
    returns_of,
    spreads,
    unused_name,
    uses_of,
    within,
)
from compat.tools.editing.job import Job


def add_hook(job: Job, cls: Class, code: str) -> None:
    """`code` defines one hook, which the module must not have yet."""
    name = code.partition("def ")[2].partition("(")[0]
    if found := cls.definitions(name):
        raise CannotRewrite(
            f"To keep the old numbers, this hook also has to run `{_last_line(code)}`. Add that", found[0]
        )
    job.edit.add_method(cls, code, after=cls.methods.get("configure_optimizers"))


def extend_hook(
    job: Job,
    cls: Class,
    name: str,
    *code: str,
    last: bool = False,
    after: Function | None = None,
    takes: Sequence[str] | None = None,
) -> None:
    """Run `code` first, or `last`, in a hook: once for `cls`, and once for each subclass, whatever they override.

    `code` calls the hook's parameters as Lightning 2 does. A hook that is missing is added, and `takes` those.
    """
    passed = [*lightning2.HOOKS[ROLE_CLASSES.get(cls.role, "LightningModule")][name], *optional_parameters(name)]
    heirs = with_heirs(cls)
    extended: dict[Class, bool] = {}  # the classes that get `code`, and whether a new hook hands on to a base's
    for each in heirs:
        if _count_runs(each, name, extended, code, last):
            continue
        inherited = owner_of(each, name)
        extended[each] = inherited is not None or has_unread_base(each)
        if inherited is each:
            _extend_method(job, each, each.methods[name], _in_own_words(each.methods[name], passed, code), last)
            continue
        own = passed if takes is None else takes
        onward = [f"super().{name}({', '.join(part.partition('=')[0] for part in own)})"] * extended[each]
        if inherited and not returns_nothing(inherited.methods[name]):
            body = [f"answer = {onward[0]}", *code, "return answer"] if last else [*code, f"return {onward[0]}"]
        else:
            body = [*onward, *code] if last else [*code, *onward]
        job.edit.add_method(each, block(f"def {name}({', '.join(['self', *own])})", *body), after)
    for each in heirs:
        if _count_runs(each, name, extended, code, last) != 1:
            raise CannotRewrite(
                f"`{each.name}` gets `{name}` from several bases. Make sure that it runs this once: "
                f"{_last_line(code[-1])}",
                each.node,
            )


def _count_runs(cls: Class, name: str, extended: Mapping[Class, bool], code: Sequence[str], last: bool) -> int:
    """How often the hook of `cls` runs `code`, as its overrides hand on to one another."""
    runs, doubtful = 0, None
    for each in method_order(cls):
        if each in extended:
            runs += 1
            if doubtful is not None:
                raise CannotRewrite(
                    f"The base's `{name}` now has to {'end' if last else 'begin'} with `{_last_line(code[-1])}`, and "
                    f"this override must not get in the way. Call super().{name} {'last' if last else 'on every path'}",
                    doubtful,
                )
        method = each.methods.get(name)
        if method is None:
            if not extended.get(each, True):
                break
        elif not onward_calls(method):
            break
        elif (statement := onward_statement(method)) is None or (last and statement is not method.body[-1]):
            doubtful = doubtful or method
    return runs


def _extend_method(job: Job, cls: Class, hook: Function, code: Sequence[str], last: bool) -> None:
    if not (last and returns_of(hook)):
        (job.edit.append if last else job.edit.prepend)(hook, *code)
        return
    # It may return early, so its body becomes a method of its own.
    inner = unused_member([cls], f"_{hook.name}")
    call = f"self.{inner}({arguments_from(hook)})"
    body = [call, *code] if returns_nothing(hook) else [f"answer = {call}", *code, "return answer"]
    job.edit.rename(inner, hook)
    job.edit.add_method(cls, block(f"def {hook.name}({ast.unparse(hook.args)})", *body), hook)


def _in_own_words(hook: Function, passed: Sequence[str], code: Sequence[str]) -> list[str]:
    """`code`, with the names that `hook` has for its parameters."""
    own = parameter_names(hook)
    standard = [each.partition("=")[0] for each in passed]
    names = {name: own[place] if place < len(own) else "" for place, name in enumerate(standard) if name not in own}
    pieces = []
    for piece in code:
        lines = piece.splitlines()
        uses = [each for each in within(ast.parse(piece), ast.Name) if each.id in names]
        for use in sorted(uses, key=lambda each: each.col_offset, reverse=True):
            if not names[use.id]:
                raise CannotRewrite(
                    f"`migrate` has to add code here that reads `{use.id}`. "
                    f"Declare the parameters ({', '.join(passed)})",
                    hook,
                )
            line = lines[use.lineno - 1].encode()
            renamed = line[: use.col_offset] + names[use.id].encode() + line[use.end_col_offset :]
            lines[use.lineno - 1] = renamed.decode()
        pieces.append("\n".join(lines))
    return pieces


def _last_line(code: str) -> str:
    return code.splitlines()[-1].strip()


def block(header: str, *body: str) -> str:
    return f"{header}:\n" + textwrap.indent("\n".join(body), "    ")


def forwarder(name: str, like: Function, to: str, *, returns: bool = True) -> str:
    """A method with the parameters of `like`, which only calls the method `to`."""
    return block(f"def {name}({ast.unparse(like.args)})", f"{'return ' * returns}self.{to}({arguments_from(like)})")


def arguments_from(method: Function) -> str:
    """The arguments with which a method passes on all that it was given."""
    given = method.args
    parts = [*parameter_names(method), f"*{given.vararg.arg}" if given.vararg else ""]
    parts += [f"{each.arg}={each.arg}" for each in given.kwonlyargs]
    return ", ".join(filter(None, [*parts, f"**{given.kwarg.arg}" if given.kwarg else ""]))


def reshape(
    job: Job, hook: Function, old: Sequence[str], new: Sequence[str], lost: Mapping[str, str]
) -> dict[str, str]:
    """`old` and `new` say what each position means. One in `new` may have a default; `=` or `=None` marks a keyword.

    `lost` has the value of each old argument that is no longer passed. Returns the body's name for each new one.
    """
    own = dict(zip(old, parameter_names(hook), strict=False))
    onward = [call for call in calls_in(hook, hook.name) if last_name(receiver_of(call)) == "super"]
    passed_on = {each.value if isinstance(each, ast.Starred) else each for call in onward for each in call.args}
    passed_on |= {each.value for call in onward for each in call.keywords}
    rest = [each.arg for each in (hook.args.vararg, hook.args.kwarg) if each]
    handed_on = {each for each in passed_on if isinstance(each, ast.Name) and each.id in (*own.values(), *rest)}
    altered = {call: {k: x for k, x in arguments_of(call, old).items() if x not in handed_on} for call in onward}
    kept = {value for given in altered.values() for key, value in given.items() if key in new}
    # Lightning 2's `backward` still takes the further arguments of `manual_backward`.
    starred = [
        f"*{hook.args.vararg.arg}" if hook.args.vararg else "",
        f"**{hook.args.kwarg.arg}" if hook.args.kwarg else "",
    ]
    starred = list(filter(None, starred)) if hook.name == "backward" and len(own) == len(old) else []

    def uses(name: str) -> list[ast.Name]:
        return [each for each in uses_of(name, hook) if each not in handed_on]

    if passed_on - handed_on - kept or (any(map(uses, rest)) and not starred) or len(parameter_names(hook)) > len(old):
        raise CannotRewrite(
            f"Lightning 2 passes `{hook.name}` only ({', '.join(each.rstrip('=') for each in new)}), and this uses or "
            "hands on other arguments. Rewrite it for those parameters"
        )
    unread = [meaning for meaning, name in own.items() if not uses(name)]
    is_called = _keep_callers(job, hook, own, [each.partition("=")[0] for each in new], unread)
    annotations = {each.arg: f": {job.edit.code(each.annotation)}" for each in hook.args.args if each.annotation}
    names, declared, lines = {}, ["self"], []
    for entry in new:
        meaning, is_special, default = entry.partition("=")
        by_keyword = is_special and default in ("", "None")
        name = names[meaning] = meaning if by_keyword else own.get(meaning) or unused_name(meaning, hook)
        if own.get(meaning, name) != name:
            if uses(name):
                raise CannotRewrite(f"Lightning 2 passes `{name}` by keyword. Give the parameter that name")
            for use in uses(own[meaning]):
                job.edit.replace(use, name)
        if is_called and meaning not in own:  # its callers do not pass that
            default = default or ("0" if meaning == "dataloader_idx" else "None")
        annotation = annotations.get(name, "")
        declared.append(name + annotation + (f"{' = ' if annotation else '='}{default}" if default else ""))
    for meaning, name in own.items():
        if meaning not in names and any(isinstance(use.ctx, ast.Load) for use in uses(name)):
            if meaning not in lost:
                raise CannotRewrite(
                    f"Lightning 2 does not pass `{name}` to `{hook.name}`. Remove the parameter, and keep what "
                    "it held in an attribute"
                )
            lines.append(f"{name} = {lost[meaning]}")
    for call in onward:
        given = [job.edit.code(altered[call][key]) if key in altered[call] else name for key, name in names.items()]
        job.edit.set_arguments(call, *given, *(starred if spreads(call) else ()))
    job.edit.set_parameters(hook, ", ".join([*declared, *starred]))
    job.edit.prepend(hook, *lines)
    return names


def _keep_callers(job: Job, hook: Function, old: Mapping[str, str], new: Sequence[str], unread: Sequence[str]) -> bool:
    """Make the project's own calls of the hook fit its new parameters. Returns whether any rely on their defaults."""
    project, cls = job.project, job.project.class_of(hook)
    uses = uses_of_method(project, [cls], hook.name)[0] if cls else []
    uses = [use for use in uses if last_name(use.value) != "super"]
    calls = [call for use in uses if isinstance(call := project.parent(use), ast.Call) and call.func is use]
    renamed = set(parameter_names(hook)) - set(new)
    by_old_name = any(each.arg in renamed for call in calls for each in call.keywords)
    is_surely_called = any(project.meaning(use.value) is not None for use in uses)
    if not is_surely_called or (list(new[: len(old)]) == list(old) and not by_old_name):
        return bool(calls)
    given = {call: arguments_of(call, list(old.values())) for call in calls}
    is_only_target = cls is not None and cls.definitions(hook.name) == [hook] and len(calls) == len(uses)
    are_readable = all(
        project.instance_of(receiver_of(call)) and not spreads(call) and len(given[call]) == len(old) for call in calls
    )
    kept = [meaning for meaning in new if meaning in old]
    dropped = [meaning for meaning in old if meaning not in new]
    if not (
        is_only_target
        and are_readable
        and kept == list(new[: len(kept)])
        and all(meaning in unread and is_plain(each[old[meaning]]) for meaning in dropped for each in given.values())
    ):
        raise CannotRewrite(
            f"Lightning 2 passes `{hook.name}` other arguments, and the project also calls it with the old ones. "
            "Move the body to another method, and call that from both places"
        )
    for call, values in given.items():
        job.edit.set_arguments(call, *(job.edit.code(values[old[each]]) for each in kept))
    return True


def add_class_attribute(job: Job, cls: Class, code: str) -> None:
    job.edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], code)
