"""What the pretend Stripe and the pretend Adyen share.

A processor is an acquirer that drives its own card readers, tells of events by webhook, and
settles without a file from the store. `controls` lists what a test or the demo may do to one.
"""
