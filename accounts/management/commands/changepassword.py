import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandError

from accounts.models import User
from accounts.passwords import require_own_password
from common.problems import Problem


class Command(changepassword.Command):
    help = "Set the password of a local account."

    def handle(self, *args: Any, **options: Any) -> Any:
        name = options["username"] or getpass.getuser()
        if user := User.objects.filter(username=name).first():
            try:
                require_own_password(user)
            except Problem as problem:
                raise CommandError(problem.message) from problem
        return super().handle(*args, **options)
