"""A login that waits for its user's answers. It has a thread in the gateway, and each request takes one turn at it."""

import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from django.db import connection as database

import gateway
from accounts.throttle import Throttled
from clusters.transport.errors import LoginRefused
from clusters.transport.handshake import Endpoint
from clusters.transport.login import Ask, Credential
from clusters.transport.prompts import Question
from common.database import give_back

SECONDS_TO_ANSWER = 120  # sshd's default LoginGraceTime.
SECONDS_A_TURN = 30  # Well within a proxy's patience.
SECONDS_BEFORE_TELLING = 1  # A message that is followed by a question, or by the end, needs no page of its own.
SECONDS_TO_COLLECT = 60
# A cluster has only a few places for logins that are pending, and one visitor must not take them all.
MOST_WAITING_OF_A_SOURCE, SECONDS_TO_COME_BACK = 3, 5

Result = TypeVar("Result")


@gateway.crosses_by_fields
@dataclass(frozen=True)
class Turn:
    """Without a ticket, it begins a dialogue."""

    ticket: str = ""
    answers: tuple[str, ...] = field(default=(), repr=False)
    browser: str = field(default="", repr=False)  # A secret of the browser that sends it, if one does.


class Subject(NamedTuple):
    """A ticket is good only for the login and the cluster that it was given for."""

    cluster_id: int | None
    endpoint: Endpoint
    login: str


class Asked(Exception):
    """The login is not finished. Ask again with the ticket, and with an answer for each prompt if there are any."""

    def __init__(self, ticket: str, question: Question) -> None:
        super().__init__(ticket, question)
        self.ticket, self.question = ticket, question


class Dialogue(Generic[Result]):
    def __init__(self, subject: Subject, source: str, opening: object, work: Callable[[Ask], Result]) -> None:
        self._subject, self._source, self._opening, self._secret = subject, source, opening, secrets.token_urlsafe(24)
        host = subject.endpoint.hops[0].host
        self._changed = threading.Condition()
        self._number, self._question = 0, Question(host)  # The number counts questions, so each is answered once.
        self._answers: Sequence[str] | None = None
        self._is_abandoned = False
        self._outcome: list[Result | Exception] = []
        _dialogues[self._secret] = self
        threading.Thread(target=self._run, args=[work, gateway.Caller.current()], name="dialogue", daemon=True).start()

    def take(self, turn: Turn) -> Result:
        """Raises Asked, or what the work has raised."""
        give_back()
        seen = turn.ticket.partition(".")[2] or "0"
        with self._changed:
            prompts = self._question.prompts
            if prompts and seen == str(self._number) and len(turn.answers) == len(prompts):
                self._answers, self._question = turn.answers, Question(self._question.host)
                self._changed.notify_all()
            self._changed.wait_for(lambda: self._needs_its_user() or seen != str(self._number), SECONDS_A_TURN)
            self._changed.wait_for(self._needs_its_user, SECONDS_BEFORE_TELLING)
            if not self._outcome:
                raise Asked(f"{self._secret}.{self._number}", self._question)
            _dialogues.pop(self._secret, None)  # Requests that are waiting beside this one get the outcome too.
            self._changed.notify_all()
        if isinstance(outcome := self._outcome[0], Exception):
            raise outcome
        return outcome

    def _needs_its_user(self) -> bool:
        return bool(self._outcome or self._question.prompts)

    def _abandon(self) -> None:
        """Its user has started again, and should not have to wait for it to time out."""
        with self._changed:
            self._is_abandoned = bool(self._question.prompts)
            self._changed.notify_all()

    def _ask(self, question: Question) -> Sequence[str]:
        with self._changed:
            self._number, self._question, self._answers = self._number + 1, question, None
            self._changed.notify_all()
            if not question.prompts:
                return ()
            self._changed.wait_for(lambda: self._answers is not None or self._is_abandoned, SECONDS_TO_ANSWER)
            answers, self._answers = self._answers, None
            if answers is None:
                self._question = Question(question.host)
                raise LoginRefused("dialogue_over")
            return answers

    def _run(self, work: Callable[[Ask], Result], caller: gateway.Caller) -> None:
        outcome: Result | Exception
        with closing(database), caller.assumed():
            try:
                outcome = work(self._ask)
            except Exception as error:
                outcome = error
        with self._changed:
            self._outcome.append(outcome)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._secret not in _dialogues, SECONDS_TO_COLLECT)
            _dialogues.pop(self._secret, None)


_dialogues: dict[str, Dialogue] = {}
_beginning = threading.Lock()


def begin(turn: Turn, subject: Subject, source: str, credential: Credential, work: Callable[[Ask], Result]) -> Dialogue:
    """A browser that sends the same again, as by a reload or a double click, gets the same one. Raises Throttled."""
    opening = turn.browser, credential
    with _beginning:
        unfinished = [each for each in list(_dialogues.values()) if not (each._outcome or each._is_abandoned)]
        for other in unfinished:
            if turn.browser and (other._subject, other._opening) == (subject, opening):
                return other
            if (other._subject, other._source) == (subject, source):
                other._abandon()
        waiting = [each for each in unfinished if each._source == source and each._question.prompts]
        if sum(not each._is_abandoned for each in waiting) >= MOST_WAITING_OF_A_SOURCE:
            raise Throttled("line", SECONDS_TO_COME_BACK)
        return Dialogue(subject, source, opening, work)


def find(turn: Turn, subject: Subject) -> Dialogue:
    """Raises LoginRefused."""
    dialogue = _dialogues.get(turn.ticket.partition(".")[0])
    if dialogue is None or dialogue._subject != subject:
        raise LoginRefused("dialogue_over")
    return dialogue


gateway.crosses(Asked, lambda asked: [asked.ticket, asked.question], lambda values: Asked(*values))
