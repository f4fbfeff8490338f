"""Takes in an acquirer's result, and matches its rows with our lines."""
