"""What a cluster asks during a login."""

import re
from dataclasses import dataclass
from enum import Enum, auto

CODE = re.compile(r"one.?time|\b[th]?otp\b|verif|token|code|c[oó]digo|second factor|yubikey", re.IGNORECASE)
PASSWORD = re.compile(r"password|first factor|senha|contraseña|mot de passe", re.IGNORECASE)
BOTH = re.compile(r"password\s*(\+|&|and\b|followed by)", re.IGNORECASE)
OLD_PASSWORD = re.compile(r"\b(current|old)\b.*password", re.IGNORECASE)
NEW_PASSWORD = re.compile(r"\bnew\b.*password", re.IGNORECASE)
PUSH = re.compile(r"push|approve|your (phone|device)", re.IGNORECASE)
OPTIONAL = re.compile(r"optional", re.IGNORECASE)


class Wish(Enum):
    PASSWORD = auto()
    CODE = auto()
    PASSWORD_AND_CODE = auto()
    OLD_PASSWORD = auto()
    NEW_PASSWORD = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Prompt:
    text: str
    echo: bool = False  # Whether what is typed may be shown.
    may_repeat: bool = False  # An empty answer stands for the password that the jump host has taken.

    @property
    def last_line(self) -> str:
        """sshd puts PAM's messages before the next prompt."""
        return self.text.strip().rpartition("\n")[2]

    @property
    def is_optional(self) -> bool:
        return bool(OPTIONAL.search(self.last_line))

    def wish(self, login: str) -> Wish:
        """A guess, which decides only what need not be asked of the user."""
        line = self.last_line.replace(f"{login}@", "")
        if CODE.search(line):
            return Wish.PASSWORD_AND_CODE if BOTH.search(line) and not self.echo else Wish.CODE
        if OLD_PASSWORD.search(line):
            return Wish.OLD_PASSWORD
        if NEW_PASSWORD.search(line):
            return Wish.NEW_PASSWORD
        return Wish.PASSWORD if PASSWORD.search(line) and not self.echo else Wish.OTHER


@dataclass(frozen=True)
class Question:
    """One without prompts only tells something, such as that a phone has been asked."""

    host: str
    instruction: str = ""
    prompts: tuple[Prompt, ...] = ()
