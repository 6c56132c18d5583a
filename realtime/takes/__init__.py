"""The record of a performance."""
