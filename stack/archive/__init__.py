"""Keeps every commit of the private PostgreSQL outside its folder, and restores it from there.

docs/explanation/the-archive.md describes the whole.
"""
