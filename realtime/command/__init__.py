"""The sideman command."""
