"""Digests: compose the facts, outline them, render the outline, and hand it to a channel."""
