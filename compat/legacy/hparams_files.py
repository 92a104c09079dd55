"""The files that hold a run's hyperparameters: meta_tags.csv and hparams.yaml."""

from __future__ import annotations

import csv
import io
import os
from argparse import Namespace
from collections.abc import Iterable, Mapping, MutableMapping
from contextlib import suppress
from typing import Any

from compat.checkpoints import sources, trust
from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.io.files import PathLike, write_text
from compat.io.paths import is_url
from compat.legacy.loggers import hparams_yaml, storage
from compat.legacy.loggers.params import as_dict, is_config
from compat.legacy.utilities.parsing import literal_or_text
from compat.releases import active_release

_OBJECT = "!!python/object"
MOST_BYTES = 4 * 2**20


def load_hparams_from_tags_csv(tags_csv: PathLike) -> Any:
    """A dict, or a Namespace for the releases that gave one."""
    tags = {name: convert(text) for name, text in read_tags(tags_csv).items()} if _is_there(tags_csv) else {}
    return Namespace(**tags) if active_release().meta_tags_load_as_namespace else tags


def load_hparams_from_yaml(config_yaml: PathLike) -> dict[str, Any]:
    if not _is_there(config_yaml):
        return {}
    text = storage.read_text(config_yaml, most_bytes=MOST_BYTES)
    content = hparams_yaml.load(text, os.fspath(config_yaml), is_trusted=_OBJECT in text and _is_trusted(config_yaml))
    if not isinstance(content, dict | Namespace | None):
        raise user_error(
            ValueError(f"{config_yaml} holds a {type(content).__name__}. Write one `name: value` on each line.")
        )
    return as_dict(content)


def save_hparams_to_tags_csv(tags_csv: PathLike, hparams: Any) -> None:
    _require_folder(tags_csv)
    write_text(tags_csv, csv_text([("key", "value"), *as_dict(hparams).items()]))


def save_hparams_to_yaml(config_yaml: PathLike, hparams: Any) -> None:
    _require_folder(config_yaml)
    values = as_dict(hparams)
    from_omegaconf = is_config(hparams) or any(map(is_config, values.values()))
    text = hparams_yaml.dump(values, keep_order=from_omegaconf)
    write_text(config_yaml, text)
    if _OBJECT in text:
        trust.remember(trust.Fingerprint.of(io.BytesIO(text.encode())))


def _is_trusted(path: PathLike) -> bool:
    with sources.opened(path) as file:
        return trust.trusts_all() or trust.is_listed(file)


def convert(val: Any) -> Any:
    """The value that a cell of meta_tags.csv stands for."""
    if not isinstance(val, str):
        return val
    is_spreadsheet_flag = val in ("TRUE", "FALSE")  # as text, both would be true
    return (
        literal_or_text(val)
        if active_release().meta_tags_hold_literals and not is_spreadsheet_flag
        else number_or_flag(val)
    )


def update_hparams(hparams: MutableMapping[str, Any], updates: Mapping[str, Any]) -> None:
    """Apply `updates` in place. A dict updates the dict that is there, instead of replacing it."""
    for name, value in updates.items():
        present = hparams[name] if name in hparams else None  # noqa: SIM401 (a strict config's `get` raises)
        if isinstance(value, dict) and isinstance(present, MutableMapping):
            update_hparams(present, value)
        else:
            hparams[name] = value


def csv_text(rows: Iterable[Iterable[Any]], line_end: str = "\r\n") -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(rows)
    return text.getvalue()


def read_csv(path: PathLike, *, most_bytes: int | None = None) -> list[list[str]]:
    """The rows that are not blank."""
    text = storage.read_text(path, most_bytes=most_bytes)
    try:
        return [row for row in csv.reader(io.StringIO(text, newline=""), strict=True) if any(map(str.strip, row))]
    except csv.Error as error:
        raise user_error(ValueError(f"{path} cannot be read as CSV: {error}. Mend it in a text editor.")) from None


def read_tags(path: PathLike) -> dict[str, str]:
    """The cells of a meta_tags.csv, as text."""
    header, *rows = read_csv(path, most_bytes=MOST_BYTES) or [["key", "value"]]
    by_name = {"key", "value"} <= set(header)
    key, value = (header.index("key"), header.index("value")) if by_name else (0, 1)
    for row in (header, *rows):
        if len(row) <= max(key, value) or any(row[len(header) :]):
            raise user_error(
                ValueError(
                    f"{path}: the row {','.join(row)[:80]!r} is not `key,value`. Separate the two with a comma, "
                    "and put quotes around a value that holds one."
                )
            )
    if not by_name and header[0].strip().lower() != "key":
        warn_user(f"{path}: the first row, {','.join(header)!r}, is skipped as the header. Put `key,value` above it.")
    return {row[key]: row[value] for row in rows}


def number_or_flag(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def _is_there(path: PathLike) -> bool:
    if storage.is_file(path):
        return True
    warn_user(f"There is no file {path}, so no hyperparameters are read from it.", RuntimeWarning)
    return False


def _require_folder(path: PathLike) -> None:
    folder = os.path.dirname(path)
    if folder and not is_url(path) and not os.path.isdir(folder):
        raise user_error(RuntimeError(f"The folder {folder} does not exist. Create it before saving {path}."))
