"""One thing in which a project may differ from a plain one."""

from collections import namedtuple

# `chance` is how often the choice is made at all. It exists from `since` up to, but without, `before`.
Choice = namedtuple("Choice", "name chance values since before", defaults=("0", "2"))
