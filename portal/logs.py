import logging


class NameTheSetting(logging.Filter):
    """For a request to an unknown host name, Django logs a traceback and the name of its own setting."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = record.getMessage().replace(" ALLOWED_HOSTS", " PORTAL_ALLOWED_HOSTS"), ()
        record.exc_info = None
        return True
