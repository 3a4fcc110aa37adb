"""A cluster's questions during a login, at a terminal."""

from collections.abc import Mapping
from typing import Any

import click

from portal_client.display import plain, say


def answers_to(question: Mapping[str, Any]) -> list[str]:
    if question["instruction"]:
        say(_as_worded(question["instruction"]))
    if not question["prompts"]:
        say(f"Waiting for {plain(question['host'])}. If it asks your phone, approve it there.")
    answers = []
    for prompt in question["prompts"]:
        if prompt["may_repeat"]:
            say("Leave the next one empty if it is the password that you have just given.")
        text = f"({plain(question['host'])}) {_as_worded(prompt['text'])}"
        answers.append(
            click.prompt(text, "", hide_input=not prompt["echo"], prompt_suffix="", show_default=False, err=True)
        )
    return answers


def _as_worded(text: str) -> str:
    return "\n".join(map(plain, text.splitlines()))
