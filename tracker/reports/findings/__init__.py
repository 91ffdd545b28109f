"""The audit: open issues that someone needs to fix or close."""
