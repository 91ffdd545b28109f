"""Skips in Python source that cite an issue. The code is read, never run."""
