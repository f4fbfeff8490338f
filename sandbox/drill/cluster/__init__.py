"""Runs the drill on three database nodes and two machines of Till's, all on loopback."""
