"""What is particular to one way of presenting a card."""
