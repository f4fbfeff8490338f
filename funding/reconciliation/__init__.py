"""Matches the entries on bank statements with the movements that the books expect."""
