from pathlib import Path

import pytest
from packaging.version import Version

from compat.environment.lock import read_lock
from compat.errors import UsageError

SAMPLE = Path(__file__).with_name("lock_format_1.txt")


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_stored_lock_opens_whole_and_is_written_alike(saved):
    Path("stored.txt").write_bytes(saved(SAMPLE.read_text()))
    lock = read_lock(Path("stored.txt"))
    assert (lock.versions["numpy"], lock.originals["numpy"]) == (Version("1.23.5"), Version("1.19.4"))
    assert (lock.sources, lock.additions) == ({"antlr4-python3-runtime"}, ["einops==0.3.0"])
    assert set(lock.versions) - set(lock.originals) == {"einops"}
    lock.write(Path("again.txt"))
    assert Path("again.txt").read_text() == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("format 1", "format 2", "Upgrade lightning-compat"),
        ("# lightning-compat lock", "# mine", "is not a lock file of lightning-compat"),
        ("hydra-core==1.0.3", "hydra-core==one", "line 7 is not of the form `name==version`"),
        ("hydra-core==1.0.3", "--index-url https://example.org", "line 7 is not of the form `name==version`"),
    ],
)
def test_a_bad_lock_is_refused(old, new, complaint):
    Path("lock.txt").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(UsageError, match=complaint):
        read_lock(Path("lock.txt"))
