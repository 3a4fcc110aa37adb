"""For pam_python: the conversations of second factors that need a service which the lab does not have."""

import time
from pathlib import Path

MENU = (
    "Two-factor login for {}\n\n 1. Push to XXX-XXX-0100\n 2. Phone call to XXX-XXX-0100\n\nPasscode or option (1-2): "
)


def ask(pamh, text, style=None):
    return pamh.conversation(pamh.Message(style or pamh.PAM_PROMPT_ECHO_OFF, text)).resp


def phone(pamh):
    """Waits until /run/phones/<user> says `approve` or anything else, which denies."""
    file = Path("/run/phones", pamh.user)
    if ask(pamh, MENU.format(pamh.user), pamh.PAM_PROMPT_ECHO_ON) not in ("1", "2"):
        return False
    for _ in range(1200):
        if file.exists() and (said := file.read_text().strip()):
            file.unlink()
            return said == "approve"
        time.sleep(0.1)
    return False


def optional(pamh):
    """Leaves the password for pam_unix to check."""
    pamh.authtok = ask(pamh, "First Factor: ")
    return not ask(pamh, "Second Factor (optional): ")


def own_password(pamh):
    return ask(pamh, "Password: ") == f"{pamh.user}-inner-password"


def pam_sm_authenticate(pamh, flags, argv):
    pamh.get_user()
    is_proven = {"phone": phone, "optional": optional, "own_password": own_password}[argv[1]](pamh)
    return pamh.PAM_SUCCESS if is_proven else pamh.PAM_AUTH_ERR


def pam_sm_setcred(pamh, flags, argv):
    return pamh.PAM_SUCCESS
