from ipaddress import ip_address
from urllib.parse import urlsplit


def is_private_in_transit(url: str) -> bool:
    """HTTPS, or HTTP that never leaves this machine."""
    parts = urlsplit(url)
    if parts.scheme != "http":
        return parts.scheme == "https" and bool(parts.hostname)
    try:
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False
