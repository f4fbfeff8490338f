"""What an acquirer tells Till unasked, such as a reader's result or a change on its own site."""
