"""The releases that are held to traces of the real release, and the versions that each of them stands for."""

from compat.releases import find_release
from compat.releases.versions import PUBLISHED

_VERSIONS = """
    0.4.2 0.4.3 0.4.4 0.4.6 0.4.8 0.4.9 0.5.0 0.5.1.3 0.5.2.1 0.5.3.2 0.6.0 0.7.1 0.7.3 0.7.5 0.7.6
    0.8.1 0.8.3 0.8.4 0.8.5 0.9.0 0.9.1 0.10.0 1.0.1 1.0.3 1.0.4 1.0.5 1.0.6 1.0.7 1.0.8
    1.1.1 1.1.2 1.1.3 1.1.5 1.1.6 1.1.7 1.1.8 1.2.1 1.2.2 1.2.5 1.2.10 1.3.1 1.3.2 1.3.8 1.4.0 1.4.2 1.4.8 1.4.9
    1.5.1 1.5.2 1.5.3 1.5.7 1.5.10 1.6.3 1.6.5 1.7.1 1.7.2 1.7.4 1.7.7 1.8.6 1.9.1 1.9.5
"""
TRACED = {version: find_release(version) for version in _VERSIONS.split()}

_ENDS = [PUBLISHED.index(version) + 1 for version in TRACED]
# Each traced release stands for itself and for the versions since the previous traced one.
COVERED = {PUBLISHED[end - 1]: PUBLISHED[start:end] for start, end in zip([0, *_ENDS], _ENDS, strict=False)}
