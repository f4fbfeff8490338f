"""What a connector may offer besides money calls: readers, webhooks, payouts and disputes."""
