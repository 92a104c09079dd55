"""Downloads of transformers before 4.22, which asks servers that are gone or cannot follow today's redirects.

They go through huggingface_hub instead, and into its cache.
"""

from __future__ import annotations

import functools
import inspect
import os
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from urllib.parse import unquote

from compat.drift.patching import Changes
from compat.io.files import replacing

_WEIGHTS, _SAFE_WEIGHTS = "pytorch_model.bin", "model.safetensors"
_HUB = "https://huggingface.co"
_ON_THE_HUB = re.compile(r"(?P<model>.+?)/resolve/(?P<revision>[^/]+)/(?P<name>.+)")
# Up to 3.4, a file was `owner/model/name`, or `model-name` where the model had no owner.
_ON_THE_FIRST_SERVERS = re.compile(
    r"https://(?:s3\.amazonaws\.com/models\.huggingface\.co/bert|cdn\.huggingface\.co)/(?P<model>.+?)"
    r"(?:/(?=[^/]+$)|-(?=(?:config|vocab|merges|spiece|sentencepiece|pytorch_model|added_tokens|special_tokens_map"
    r"|tokenizer_config|tokenizer|modelcard)\.[^/]+$))(?P<name>[^/]+)"
)
_RENAMED = {
    "t5": "t5-small",
    **{f"albert-{size}": f"albert-{size}-v1" for size in ("base", "large", "xlarge", "xxlarge")},
}


class HubFile(NamedTuple):
    model: str
    name: str
    revision: str | None  # None on the first servers


def hub_file(url: str) -> HubFile | None:
    for hub in {_HUB, os.environ.get("HF_ENDPOINT", _HUB).rstrip("/")}:
        if url.startswith(f"{hub}/") and (found := _ON_THE_HUB.fullmatch(url, len(hub) + 1)):
            return HubFile(found["model"], found["name"], unquote(found["revision"]))
    found = _ON_THE_FIRST_SERVERS.fullmatch(url)
    return found and HubFile(_RENAMED.get(found["model"], found["model"]), found["name"], None)


def apply(module: ModuleType, changes: Changes) -> None:
    own = vars(module).get("get_from_cache")
    if own is None or own.__module__ != module.__name__ or find_spec("huggingface_hub") is None:
        return

    @functools.wraps(own)
    def get_from_cache(url: str, *args: Any, **kwargs: Any) -> str | None:
        if (file := hub_file(url)) is None:
            return own(url, *args, **kwargs)
        try:
            return _fetched(file, inspect.signature(own).bind(url, *args, **kwargs).arguments)
        except FileNotFoundError:  # the Hub is out of reach, but the old cache may have the file
            return own(url, *args, **kwargs)
        except OSError as error:
            if not _is_not_found(error):
                raise
            if file.revision is None:
                return None
            # From 4.16 it has classes of its own, under the same names. Before, it looks for these words.
            kind = vars(module).get(type(error).__name__) or vars(module).get("EntryNotFoundError")
            raise (kind or import_module("requests").HTTPError)(f"404 Client Error: there is no {url}") from error

    changes.replace(module, "get_from_cache", get_from_cache)


def _fetched(file: HubFile, options: dict[str, Any]) -> str:
    download = functools.partial(
        import_module("huggingface_hub").hf_hub_download,
        file.model,
        revision=file.revision,
        **{name: options[name] for name in ("force_download", "local_files_only", "proxies") if name in options},
        **({"use_auth_token": token} if (token := options.get("use_auth_token")) else {}),
        cache_dir=options.get("cache_dir"),
    )
    try:
        return download(file.name)
    except OSError as error:
        if file.name != _WEIGHTS or not (isinstance(error, FileNotFoundError) or _is_not_found(error)):
            raise
        return _as_torch_file(Path(download(_SAFE_WEIGHTS)))


def _is_not_found(error: OSError) -> bool:
    """The Hub answers 401 for a model that does not exist, as it does for a private one."""
    return getattr(getattr(error, "response", None), "status_code", None) in (401, 404)


def _as_torch_file(weights: Path) -> str:
    """Kept beside the file, in the folder of its revision."""
    converted = weights.with_name(f"{weights.name}.bin")
    if not converted.exists():
        with replacing(converted) as file:
            import_module("torch").save(import_module("safetensors.torch").load_file(os.fspath(weights)), file)
    return os.fspath(converted)
