"""Measures the tracker against baselines, called floors. See docs/performance.md."""
