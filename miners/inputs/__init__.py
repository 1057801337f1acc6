"""Turning Python objects into item codes."""
