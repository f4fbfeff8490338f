"""The steps that every call to an acquirer takes: begin, send and finish."""
