def bare_name(login: str) -> str:
    """Without case or domain. Logins that share it may be one person's, which proves nothing."""
    return login.rpartition("\\")[2].partition("@")[0].casefold()
