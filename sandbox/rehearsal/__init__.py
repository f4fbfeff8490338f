"""`till sandbox`: the pretend banks alone, for a Till that is set up by hand."""
