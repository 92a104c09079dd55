"""The releases whose code `migrate` knows how to rewrite."""

from __future__ import annotations

from compat.releases.lookup import Span

MIGRATED = Span(before="1.1.0")
