"""ISO 8583 (1987) over TLS. docs/reference/iso8583.md describes the messages and the options."""
