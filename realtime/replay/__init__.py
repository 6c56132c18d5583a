"""Accompanying files."""
