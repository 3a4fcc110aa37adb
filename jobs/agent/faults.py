"""Why a session has ended. These are exit codes, which reach the portal even when no file can be written."""

EXIT_CODES = {
    "not_installed": 81,
    "bad_environment": 82,
    "bad_folder": 83,
    "home_full": 84,
    "no_isolation": 85,
    "no_port": 86,
    "no_python": 87,
    "no_openssl": 88,
    "never_listened": 89,
    "ended_early": 90,
    "idle": 91,
}


class Fault(Exception):
    def __init__(self, cause: str, detail: object = "") -> None:
        super().__init__(detail)
        self.exit_code = EXIT_CODES[cause]
