"""The public Python interface. Every name that is not listed here is internal."""

from tracker.parsing import Parsed, Problem, Rules, parse

__all__ = ["Parsed", "Problem", "Rules", "parse"]
