"""What stands between a payment and a connector: caps, health and trace numbers."""
