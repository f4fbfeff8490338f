"""Adyen: cloud readers, modifications, webhooks, disputes and reports. See docs/adyen.md."""
