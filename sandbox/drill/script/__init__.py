"""All that the drill's seed decides."""
