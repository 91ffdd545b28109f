"""Measures the tracker beside its floors. See docs/performance.md."""
