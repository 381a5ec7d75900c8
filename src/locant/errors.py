"""The one exception that users are meant to see."""


class LocantError(ValueError):
    """Bad input. The message is one line that names the file or value, the cause and the fix."""
