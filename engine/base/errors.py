"""The one exception that users are meant to see."""


class SidemanError(ValueError):
    """The user can put this right. The message names the cause, and is shown without a traceback."""


def explain(error: SidemanError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    return str(error)
