"""Prove who the user is to an SSH server, and to any jump host before it, with one try of each credential."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import paramiko

from clusters.transport import handshake
from clusters.transport.errors import LoginRefused
from clusters.transport.keys import Key
from clusters.transport.prompts import PUSH, Prompt, Question, Wish
from clusters.transport.shell import printable

SECONDS_FOR_A_PERSON = 180.0
MAX_PROMPT, MAX_PROMPTS = 2000, 20
CHANGING_PASSWORD = (Wish.OLD_PASSWORD, Wish.NEW_PASSWORD)

Ask = Callable[[Question], Sequence[str]]  # One answer for each prompt. Raises LoginRefused.


@dataclass(frozen=True)
class Credential:
    login: str
    password: str = field(default="", repr=False)
    code: str = field(default="", repr=False)
    key: Key | None = None


class Authenticator:
    """Gives the password to one password prompt, and the code to one code prompt. Any other goes to `ask`.

    `more_keys` are made and tried one by one, on the same connection, for as long as keys are refused.
    """

    def __init__(
        self, credential: Credential, *, is_typed: bool = False, ask: Ask | None = None, more_keys: Iterable[Key] = ()
    ) -> None:
        self.login, self.is_typed = credential.login, is_typed
        self.takes_keys = True
        self.used_code = False
        self.accepted_key: Key | None = None
        self._password, self._code, self._key = credential.password, credential.code, credential.key
        self._ask, self._more_keys = ask, iter(more_keys)
        self._wants_key = credential.key is not None
        self._earlier_password = ""  # The one that the jump host has taken.
        self._prompts = 0
        self._deadline = time.monotonic() + SECONDS_FOR_A_PERSON

    @property
    def password(self) -> str:
        """Empty unless it would be enough to log in again."""
        return "" if self.used_code else self._earlier_password

    def authenticate(self, transport: paramiko.Transport, host: str) -> None:
        """Raises LoginRefused, or paramiko's errors if the connection fails."""
        self._transport, self._host = transport, host
        self._sent_password, self._fault = "", ""  # The second is what a refusal would be put down to.
        self._refusal: LoginRefused | None = None
        self._has_asked = False
        transport.auth_timeout = handshake.LOGIN_TIMEOUT
        methods = self._offered_methods()
        self.takes_keys &= "publickey" in methods
        # The dialogue before the password: it can tell a missing code from a wrong password.
        untried = ["publickey"] * self._wants_key + ["keyboard-interactive", "password"]
        if self._wants_key and not self._ask and "publickey" not in methods:
            raise LoginRefused("key_refused")
        while not transport.is_authenticated():
            method = next((name for name in untried if name in methods), None)
            if method is None:
                raise LoginRefused("key_needed" if self._fault else "key_refused" if self._wants_key else "keys_only")
            untried.remove(method)
            methods = self._try_keys() if method == "publickey" else self._try(method, methods)
        if self._wants_key and not self.accepted_key:
            raise LoginRefused("key_refused")
        if self._sent_password and (self._wants_key or self._earlier_password not in ("", self._sent_password)):
            self.used_code = True
        self._earlier_password = self._sent_password

    def _offered_methods(self) -> list[str]:
        try:
            self._transport.auth_none(self.login)
        except paramiko.BadAuthenticationType as answer:
            return list(answer.allowed_types)
        # An account that needs no credential would let anyone in under its name.
        raise LoginRefused("no_password_set")

    def _keys(self) -> Iterator[Key]:
        assert self._key
        yield self._key
        yield from self._more_keys

    def _try_keys(self) -> list[str]:
        """Returns the methods that the server wants next."""
        for key in self._keys():
            signer = key.for_paramiko()
            algorithms = self._transport.server_extensions.get("server-sig-algs", b"rsa-sha2")  # type: ignore[attr-defined]
            if isinstance(signer, paramiko.RSAKey) and b"rsa-sha2" not in algorithms:
                continue  # paramiko would hang up.
            try:
                methods = self._transport.auth_publickey(self.login, signer)
            except paramiko.AuthenticationException as error:
                if self._is_unanswered(error):
                    raise paramiko.SSHException(str(error)) from error
            else:
                self._key = self.accepted_key = key
                return methods
        raise LoginRefused("key_refused")

    def _try(self, method: str, methods: list[str]) -> list[str]:
        """Returns the methods that the server would go on with."""
        began = time.monotonic()
        if self.is_typed:
            self._transport.auth_timeout = self._deadline - began
        try:
            if method == "password":
                [password] = self._answers("", [Prompt("Password: ")])
                return self._transport.auth_password(self.login, password, fallback=False)
            return self._transport.auth_interactive(self.login, self._respond)
        except (paramiko.SSHException, EOFError, OSError) as error:
            if self._refusal:
                raise self._refusal from error
            if isinstance(error, paramiko.AuthenticationException) and not self._is_unanswered(error):
                if self._fault:
                    raise LoginRefused(self._fault) from error
                return methods  # The server offers a dialogue, but has nothing to ask.
            # This is how a push that nobody approves ends. Trying again would send the phone another.
            if self._has_asked or (self._fault and time.monotonic() - began >= handshake.LOGIN_TIMEOUT):
                raise LoginRefused("login_unanswered") from error
            raise paramiko.SSHException(str(error)) from error

    def _is_unanswered(self, error: Exception) -> bool:
        # paramiko reports a cut or silent connection as a failed login, which would get a good credential dropped.
        return not self._transport.is_active() or "timeout" in str(error)

    def _respond(self, title: str, instruction: str, prompts: list[tuple[str, bool]]) -> list[str]:
        try:
            said = printable(f"{title}\n{instruction}".strip())[-MAX_PROMPT:]
            return self._answers(said, [Prompt(printable(text)[-MAX_PROMPT:], echo) for text, echo in prompts])
        except LoginRefused as refusal:
            # This runs in paramiko's thread, which hands only its own errors back to the caller.
            self._refusal = refusal
            raise paramiko.SSHException(refusal.code) from refusal

    def _answers(self, instruction: str, prompts: list[Prompt]) -> list[str]:
        self._prompts += max(len(prompts), 1)
        if self._prompts > MAX_PROMPTS:
            raise LoginRefused("unknown_prompt", prompts[0].last_line if prompts else instruction)
        if not prompts and PUSH.search(instruction):
            self.used_code = True
        known = [self._known_answer(prompt) for prompt in prompts]
        unknown = [self._to_show(prompt) for prompt, answer in zip(prompts, known, strict=True) if answer is None]
        if unknown and not self._ask:
            raise self._refusal_of(unknown[0])
        typed: Iterator[str] = iter(())
        if self._ask and (unknown or (instruction and not prompts)):
            self._has_asked = True
            answers = self._ask(Question(self._host, instruction, tuple(unknown)))
            typed = (self._noted(prompt, answer) for prompt, answer in zip(unknown, answers, strict=True))
        return [next(typed) if answer is None else answer for answer in known]

    def _known_answer(self, prompt: Prompt) -> str | None:
        wish = prompt.wish(self.login)
        # A login node may have another password than its jump host, and a wrong one could get that host banned.
        is_for_this_host = not (self._ask and self._earlier_password)
        if wish == Wish.PASSWORD and self._password and not self._sent_password and is_for_this_host:
            return self._noted(prompt, self._password)
        if wish in (Wish.CODE, Wish.PASSWORD_AND_CODE) and self._code:
            code, self._code = self._code, ""
            is_whole = wish == Wish.CODE or code.startswith(self._password)
            return self._noted(prompt, code if is_whole else self._password + code)
        return "" if prompt.is_optional and not self._ask else None

    def _to_show(self, prompt: Prompt) -> Prompt:
        is_first_password = prompt.wish(self.login) == Wish.PASSWORD and not self._sent_password
        return replace(prompt, may_repeat=is_first_password and bool(self._earlier_password))

    def _noted(self, prompt: Prompt, answer: str) -> str:
        """What is to be sent."""
        wish = prompt.wish(self.login)
        if wish == Wish.PASSWORD and not self._sent_password:
            answer = answer or self._earlier_password
            if not answer:
                raise LoginRefused("password_empty")
            self._sent_password, self._fault = answer, self._fault or "password_refused"
        elif wish in CHANGING_PASSWORD:
            self._sent_password = answer if wish == Wish.NEW_PASSWORD else self._sent_password
            self._fault = "password_not_changed"
        elif answer or not prompt.is_optional:
            self.used_code, self._fault = True, "answers_refused" if self._ask else "code_refused"
        return answer

    def _refusal_of(self, prompt: Prompt) -> LoginRefused:
        match prompt.wish(self.login):
            case Wish.CODE | Wish.PASSWORD_AND_CODE:
                return LoginRefused("second_code" if self.used_code else "code_needed")
            case Wish.OLD_PASSWORD | Wish.NEW_PASSWORD:
                return LoginRefused("password_expired")
            case Wish.PASSWORD:
                return LoginRefused("key_refused" if self._wants_key else "password_refused")
        return LoginRefused("unknown_prompt", prompt.text.strip()[:200])
