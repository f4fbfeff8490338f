"""Whether every card and every store has ended with the right money."""
