"""One small sale on a test account's reader, which proves a connector against the acquirer itself.

It goes through the same engine as a register's sale, so it stays in the books, where the acquirer's
payout report will look for it.
"""
