"""Takes in bank statements, stores each entry once, and follows each account's balance."""
