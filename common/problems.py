from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Problem(Exception):
    """Something went wrong that the user can understand. Pages and the API show its sentence, with its status."""

    def __init__(self, code: str, message: "StrOrPromise", status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status

    @property
    def message(self) -> str:
        return str(self.args[0])


class TooMany(Problem):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__("throttled", message, 429)
        self.retry_after = retry_after
