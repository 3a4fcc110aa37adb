"""A local account's time-based codes (RFC 6238), and the recovery codes that stand in for them."""

import hashlib
import textwrap

import pyotp
from django.db import transaction
from django.utils.translation import gettext_lazy as _
from pyotp.exceptions import OTPVerificationError

from accounts import audit, tokens
from accounts.models import RecoveryCode, SecondFactor, User
from common import vault
from common.problems import Problem

RECOVERY_CODES = 10
RECOVERY_CODE_LENGTH = 16  # 80 bits, too many to guess from a digest.
WRONG_CODE = _("This code is wrong, or has been used. Wait for the next one.")


def step_of(secret: str, code: str) -> int | None:
    """The half minute that the code is for, if it is this one or a neighbour: clocks differ."""
    try:
        return pyotp.TOTP(secret).verify_and_get_timecode(_plain(code), valid_window=1)
    except OTPVerificationError:
        return None


@transaction.atomic
def turn_on(user: User, secret: str, step: int) -> list[str]:
    """Returns the recovery codes. API tokens are revoked, since the password alone was enough to make them."""
    factor = SecondFactor(user=user, last_step=step)
    factor.secret = vault.seal(factor, "secret", secret)
    factor.save()
    codes = [pyotp.random_base32()[:RECOVERY_CODE_LENGTH].lower() for _number in range(RECOVERY_CODES)]
    RecoveryCode.objects.bulk_create(RecoveryCode(factor=factor, digest=_digest(code)) for code in codes)
    for token in user.tokens.all():
        tokens.revoke(token)
    _record(user, "on")
    return ["-".join(textwrap.wrap(code, 4)) for code in codes]


def turn_off(user: User) -> None:
    SecondFactor.objects.filter(user=user).delete()
    _record(user, "off")


def use_code(user: User, code: str) -> None:
    """Raises Problem. Of two requests with one code, only one can change the row that spends it."""
    if RecoveryCode.objects.filter(factor__user=user, digest=_digest(code)).delete()[0]:
        _record(user, "recovery_code_used")
        return
    factor = SecondFactor.objects.filter(user=user)
    try:
        step = step_of(vault.unseal(factor.get(), "secret"), code)
    except vault.Unreadable as error:
        message = _("The portal has lost the key to your second factor. Use a recovery code, or have it reset.")
        raise Problem("unreadable", message) from error
    if step is None or not factor.filter(last_step__lt=step).update(last_step=step):
        raise Problem("wrong_code", WRONG_CODE)


def distrust_restored(user: User) -> str:
    """A backup has no factor for this user, an old one, or spent recovery codes. Returns what to do about it."""
    SecondFactor.objects.filter(user=user).delete()
    user.set_unusable_password()
    user.save(update_fields=["password"])
    return (
        f"The second factor of {user} has changed since. Give them a password, with which they can turn it on again: "
        f"hpcportal manage changepassword {user}"
    )


def _record(user: User, change: str) -> None:
    audit.record("user_changed", whose=user.username, second_factor=change)


def _plain(code: str) -> str:
    return "".join(code.split()).replace("-", "").lower()


def _digest(code: str) -> str:
    return hashlib.sha256(_plain(code).encode()).hexdigest()
