"""Ends the calls that got no answer, and repairs what a wrong clock or a restore has left."""
