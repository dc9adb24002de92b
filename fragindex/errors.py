"""Errors whose message is all that a user needs: the thing, the cause and the way out."""


class FragindexError(Exception):
    """Bad input, or an index in a state that does not allow what was asked."""


class InputError(FragindexError):
    """A file, record or selection that cannot be used."""


class UsageError(FragindexError):
    """An option that is unknown, out of range or at odds with another."""
