"""`migrate` on programs put together from the guide's examples, and saved in the ways that editors do."""

import codecs
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.migrate import plan

GUIDE = (Path(__file__).parents[2] / "migration_guide.md").read_text(encoding="utf-8")
BASE = re.search(r"^```python\n(.*?)^```", GUIDE, flags=re.MULTILINE | re.DOTALL)[1]
EXAMPLES = re.findall(r"^\*\*Before\*\* \(([^)]+)\)\s+```python\n(.*?)^```", GUIDE, flags=re.MULTILINE | re.DOTALL)
REMARK = "# née"
LAYOUTS = {
    "tabs": lambda text: re.sub(r"(?m)^(?:    )+", lambda indent: "\t" * (len(indent[0]) // 4), text),
    "remarks": lambda text: re.sub(r"(?m)^(\s*(?:def|class) .*:)$", rf"\1  {REMARK}", text),
    "no last newline": str.rstrip,
    "windows": lambda text: text.replace("\n", "\r\n"),
}


def migrated(data, release, codes):
    source = Source(Path("model.py"), data)
    result = plan([source], find_release(release), codes)
    assert not result.problems
    return result.changes.get(source, source).data


@settings(max_examples=settings().max_examples // 3)  # each takes a fifth of a second
@given(
    examples=st.lists(st.sampled_from(EXAMPLES), min_size=1, max_size=3, unique=True),
    layouts=st.sets(st.sampled_from(list(LAYOUTS))),
    mark=st.sampled_from([b"", codecs.BOM_UTF8]),
    skipped=st.sets(st.sampled_from(list(RULES)), max_size=2),
)
def test_the_result_compiles_keeps_its_layout_and_settles(examples, layouts, mark, skipped):
    text = "\n\n".join(["import pytorch_lightning as pl\n" + BASE, *(code for _, code in examples)])
    for name, change in LAYOUTS.items():
        text = change(text) if name in layouts else text
    release, codes = examples[0][0], set(RULES) - skipped

    after = migrated(mark + text.encode(), release, codes)
    compile(after, "model.py", "exec")
    assert after.startswith(codecs.BOM_UTF8) == bool(mark)
    assert after.count(b"\r\n") == (after.count(b"\n") if "windows" in layouts else 0)
    assert migrated(after, release, codes) == after
