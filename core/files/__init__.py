"""Stored files, and bounded readers for the tables and XML that come from outside."""
