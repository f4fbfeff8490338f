"""How a service says no to a person, on a page or at a command line."""

from pci.card_numbers import masked


class Refusal(Exception):
    """What a person asked for cannot be done. The message says why, in their terms."""

    def __str__(self) -> str:
        return masked(super().__str__())  # It may quote a file.
