"""The one exception that users are meant to see."""


class UpfaceError(Exception):
    """Bad input or a missing part. The message is one line that names the cause and, if there is one, the cure."""
