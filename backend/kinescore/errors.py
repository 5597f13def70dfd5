"""The one exception that users are meant to read."""


class KinescoreError(Exception):
    """Bad input or a missing resource. The message names the cause and is shown without a traceback."""


class Cancelled(Exception):
    """The caller no longer wants the result."""
