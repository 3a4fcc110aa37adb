"""Somebody at the pages for signing in and registering, by default as the stand-in's user."""

from django.test import Client

from tests.support import dialogues
from tests.support.researcher import text_of
from tests.support.sshd import LOGIN, PASSWORD


class Browser(Client):
    def __init__(self, username=LOGIN, password=PASSWORD, cluster="hpc", **defaults):
        super().__init__(**defaults)
        self.usual = {"username": username, "password": password, "cluster": cluster}

    def signs_in(self, *typed, to="/sign-in/", **fields):
        return self.post(to, self._fields(typed, fields))

    def answers(self, page, *answers):
        return dialogues.answer(self, page.wsgi_request.get_full_path(), page, *answers)

    def asks_for_token(self, *typed, **fields):
        return self.post("/api/v1/tokens/", self._fields(typed, fields), "application/json")

    def registers(self, method="sign_in", cluster=None, **fields):
        return self.presses("register", cluster=cluster or self.usual["cluster"], method=method, **fields)

    def presses(self, button, **fields):
        return text_of(self.post(f"/clusters/{button}/", fields, follow=True))

    def lists_files(self, cluster=None):
        return self.get(f"/api/v1/clusters/{cluster or self.usual['cluster']}/files/")

    @property
    def user_id(self):
        return self.session.get("_auth_user_id")

    def _fields(self, typed, fields):
        return self.usual | dict(zip(self.usual, typed, strict=False)) | fields
