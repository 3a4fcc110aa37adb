from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from accounts import second_factor, sessions
from accounts.models import User


class Command(BaseCommand):
    help = "Turn off the second factor of a local account, and sign its browsers out."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, username: str, **options: Any) -> str:
        user = User.objects.filter(username=username, second_factor__isnull=False).first()
        if user is None:
            raise CommandError(f"No account named {username} has a second factor.")
        second_factor.turn_off(user)
        sessions.end_all_of(user)  # One may be on the phone that was lost.
        return f"{username} now signs in with the password alone, and can turn a second factor on again."
