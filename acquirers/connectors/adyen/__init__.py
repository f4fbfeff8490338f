"""Adyen: readers, modifications, webhooks, disputes and reports. See docs/reference/adyen.md."""
