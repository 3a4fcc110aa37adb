"""Prove who the user is to an SSH server, with one try of one credential."""

import re
from dataclasses import dataclass, field

import paramiko

from clusters.transport.errors import LoginRefused
from clusters.transport.keys import load_private_key
from clusters.transport.shell import printable

CODE_PROMPT = re.compile(r"one.?time|\b[th]?otp\b|verif|token|code|c[oó]digo|second factor|yubikey", re.IGNORECASE)
PASSWORD_PROMPT = re.compile(r"password|first factor|senha|contraseña|mot de passe", re.IGNORECASE)
EXPIRY_PROMPT = re.compile(r"\b(new|current|old)\b.*password", re.IGNORECASE)


@dataclass(frozen=True)
class Credential:
    login: str
    password: str = field(default="", repr=False)
    code: str = field(default="", repr=False)
    private_key: str = field(default="", repr=False)


@dataclass(frozen=True)
class Admission:
    takes_keys: bool
    used_code: bool


def authenticate(transport: paramiko.Transport, credential: Credential) -> Admission:
    """Raises LoginRefused, or paramiko's errors if the connection fails."""
    methods = _offered_methods(transport, credential.login)
    takes_keys = "publickey" in methods
    if credential.private_key:
        if takes_keys:
            _try_key(transport, credential)
        if not transport.is_authenticated():
            raise LoginRefused("key_refused")
        return Admission(takes_keys, used_code=False)

    dialogue = _Dialogue(transport, credential)
    tried: set[str] = set()
    while not transport.is_authenticated():
        # The dialogue first: it can tell a missing code from a wrong password.
        method = next((name for name in ("keyboard-interactive", "password") if name in set(methods) - tried), None)
        if method is None:
            raise LoginRefused("password_refused" if dialogue.sent_password else "keys_only")
        tried.add(method)
        methods = dialogue.attempt(method, methods)
    return Admission(takes_keys, dialogue.sent_code)


def _offered_methods(transport: paramiko.Transport, login: str) -> list[str]:
    try:
        transport.auth_none(login)
    except paramiko.BadAuthenticationType as answer:
        return list(answer.allowed_types)
    # An account that needs no credential would let anyone in under its name.
    raise LoginRefused("no_password_set")


def _try_key(transport: paramiko.Transport, credential: Credential) -> None:
    try:
        transport.auth_publickey(credential.login, load_private_key(credential.private_key))
    except paramiko.AuthenticationException as error:
        _raise_if_unanswered(transport, error)


def _raise_if_unanswered(transport: paramiko.Transport, error: paramiko.AuthenticationException) -> None:
    # paramiko reports a cut or silent connection as a failed login, which would get a good credential dropped.
    if not transport.is_active() or "timeout" in str(error):
        raise paramiko.SSHException(str(error)) from error


class _Dialogue:
    """Gives the password to one password prompt, and the code to one code prompt."""

    def __init__(self, transport: paramiko.Transport, credential: Credential) -> None:
        self._transport = transport
        self._credential = credential
        self._refusal: LoginRefused | None = None
        self.sent_password = False
        self.sent_code = False

    def attempt(self, method: str, methods: list[str]) -> list[str]:
        """Returns the methods that the server would go on with."""
        try:
            if method == "password":
                self.sent_password = True
                return self._transport.auth_password(self._credential.login, self._credential.password, fallback=False)
            return self._transport.auth_interactive(self._credential.login, self._answer_all)
        except paramiko.SSHException as error:
            if self._refusal:
                raise self._refusal from error
            if not isinstance(error, paramiko.AuthenticationException):
                raise
            _raise_if_unanswered(self._transport, error)
            if self.sent_password or self.sent_code:
                raise LoginRefused("code_refused" if self.sent_code else "password_refused") from error
            return methods  # The server offers a dialogue, but has nothing to ask.

    def _answer_all(self, title: str, instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
        try:
            return [self._answer(prompt, echoed) for prompt, echoed in prompts]
        except LoginRefused as refusal:
            # This runs in paramiko's thread, which hands only its own errors back to the caller.
            self._refusal = refusal
            raise paramiko.SSHException(refusal.code) from refusal

    def _answer(self, prompt: str, echoed: bool) -> str:
        question = prompt.replace(f"{self._credential.login}@", "")
        if CODE_PROMPT.search(question):
            if self.sent_code or not self._credential.code:
                raise LoginRefused("code_refused" if self.sent_code else "code_needed")
            self.sent_code = True
            return self._credential.code
        if EXPIRY_PROMPT.search(question):
            raise LoginRefused("password_expired")
        if echoed or not PASSWORD_PROMPT.search(question):
            raise LoginRefused("unknown_prompt", printable(prompt.strip()[:200]))
        if self.sent_password:
            raise LoginRefused("password_refused")
        self.sent_password = True
        return self._credential.password
