import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandError

from accounts.models import User
from accounts.passwords import NOT_THE_PORTALS


class Command(changepassword.Command):
    help = "Set the password of a local account."

    def handle(self, *args: Any, **options: Any) -> Any:
        name = options["username"] or getpass.getuser()
        if User.objects.filter(username=name, is_local=False).exists():
            raise CommandError(NOT_THE_PORTALS % name)
        return super().handle(*args, **options)
