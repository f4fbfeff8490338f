"""How staff resolve a line's exception, and how such a decision is reversed."""
