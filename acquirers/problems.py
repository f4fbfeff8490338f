"""The ways in which a request that needs an acquirer can fail."""

from core.api.problems import Problem


class AcquirerUnavailable(Problem):
    status, code = 503, "acquirer_unavailable"
    is_worth_repeating = True


class AlreadyPaired(Problem):
    """The terminal has another reader, or the reader has another terminal."""

    status, code = 409, "already_paired"


class PairingRefused(Problem):
    """The store's route has no such acquirer with readers, or the acquirer refused the code."""

    status, code = 422, "pairing_refused"
