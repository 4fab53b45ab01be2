"""How the parts of the enclosure route give up."""


class NoEnclosureError(Exception):
    """No proof was found. The message is the reason, in words for the user."""
