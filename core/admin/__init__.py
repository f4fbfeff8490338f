"""What every app's pages in the back office share."""
