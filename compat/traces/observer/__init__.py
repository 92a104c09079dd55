"""The code that watches a run.

It also runs in interpreters that lack this package, from Python 3.8 and torch 1.6 on. So its imports are relative,
and reach no further than `drift/patching.py`.
"""
