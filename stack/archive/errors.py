from stack.console import StartupError


class Unreachable(StartupError):
    """The archive cannot be read or written at present."""


class WrongArchive(StartupError):
    """The archive has another key, or belongs to other books."""


class Damaged(StartupError):
    """Something that was archived cannot be read back."""


class Missing(Damaged):
    """It is not there at all."""
