"""Why a cluster could not be used, in words."""

from typing import Self

from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _

import gateway.reaching
from clusters.models import Cluster
from clusters.models.cluster import NotesProblem
from clusters.transport.shell import printable
from common.problems import Problem

OF_THE_CLUSTER = {
    "unknown_host": _("%(cluster)s is not answering: its host name, %(host)s, is not known."),
    "connection_refused": _("%(cluster)s is not answering: %(host)s refuses connections. It may be down."),
    "timed_out": _("%(cluster)s is not answering: it did not reply in time."),
    "connection_lost": _("%(cluster)s is not answering: the connection was lost."),
    "connection_closed": _("Your connection to %(cluster)s has been closed."),
    "no_free_session": _("%(cluster)s is not answering: its SSH server refuses new sessions."),
    "scheduler_down": _("The scheduler of %(cluster)s is not answering. %(detail)s"),
    "over_call_limit": _(
        "The portal has asked the scheduler of %(cluster)s as often as it may. Try again in a minute."
    ),
    "busy": _("%(cluster)s is busy with your other requests. Try again in a moment."),
    "many_logins": _("Many people are logging in to %(cluster)s just now. Try again in a moment."),
    "gateway_down": gateway.reaching.DOWN,
    "authority_failed": _("The certificate authority of %(cluster)s gave no certificate. The portal's log says why."),
    "too_many_transfers": _("The portal is busy with other transfers. Try again in a moment."),
    "too_much_output": _("%(cluster)s sent a longer answer than the portal accepts."),
    "server_too_old": _(
        "The SSH server of %(cluster)s is too old: it offers only methods that are no longer safe, such as SHA-1. "
        "OpenSSH 7.2 or later is needed."
    ),
    "host_key_changed": _(
        "The host key of %(cluster)s has changed to %(detail)s, so no password or key was sent. "
        "An administrator has to check it."
    ),
    "host_key_missing": _("An administrator has yet to confirm the host key of %(cluster)s, so nothing was sent."),
    "maintenance": _("%(cluster)s is in maintenance, and takes no jobs for now. %(detail)s"),
    "logins_paused": _("%(cluster)s has just refused several logins, so the portal waits before it tries yours."),
    "key_resting": _(
        "%(cluster)s has refused the portal's key, which will be tried again. Reconnect on the Clusters page to go on "
        "at once. If this comes back, an administrator should check the addresses of the portal."
    ),
    "local_forbidden": _("%(cluster)s runs jobs on the portal's own machine, which only the demo allows."),
}
OF_THE_CREDENTIAL = {
    "password_refused": _("%(cluster)s did not accept this login and password."),
    "code_needed": _("%(cluster)s asks for a one-time code too."),
    "code_refused": _("%(cluster)s did not accept this login, password and one-time code."),
    "second_code": _("%(cluster)s asks for more than one code. Sign in where you can answer each question."),
    "answers_refused": _(
        "%(cluster)s did not accept this login and these answers. It does not say which was wrong. A code works only "
        "once."
    ),
    "password_empty": _("%(cluster)s asks for your password."),
    "password_expired": _("Your password on %(cluster)s has expired. Log in once with ssh to change it."),
    "password_not_changed": _("Your password on %(cluster)s has expired, and the cluster did not accept the change."),
    "unknown_prompt": _("%(cluster)s asked something that the portal cannot answer: “%(detail)s”"),
    "keys_only": _(
        "%(cluster)s takes no passwords, only keys. Give your key in a browser, with its certificate if it has one. "
        "For a program, make a token there."
    ),
    "certificate_refused": _(
        "%(cluster)s did not accept the portal's certificate for you. If you have an account there, tell an "
        "administrator."
    ),
    "key_needed": _("%(cluster)s asks for a key too."),
    "dialogue_over": _("This login to %(cluster)s has taken too long, or has been finished elsewhere. Start again."),
    "system_account": _("The portal asks for no certificate for a system account. Use an ordinary account."),
    "key_refused": _("%(cluster)s did not accept the key."),
    "login_unanswered": _("%(cluster)s did not finish the login in time. If it asks your phone, approve it there."),
    "no_password_set": _("This account on %(cluster)s has no password, so the portal will not use it."),
    "root_refused": _("The portal does not act as root. Use an ordinary account."),
    "other_name": _("%(cluster)s calls this account “%(detail)s”. Give that as the login."),
    "no_shell": _("You can log in to %(cluster)s, but bash does not start there. Check your shell's start-up files."),
    "group_refused": _("%(cluster)s is open only to some groups, and you are in none of them."),
}
OF_THE_REGISTRATION = {
    "keys_forbidden": _("The policy of %(cluster)s does not allow keys that the portal makes."),
    "not_registered": _("%(cluster)s is not registered for you. Register it on the Clusters page."),
    "sign_in_needed": _("The portal can no longer log in to %(cluster)s for you. Reconnect it on the Clusters page."),
}
OF_A_TERMINAL = {
    "terminals_off": _("Terminals and interactive jobs are turned off on %(cluster)s."),
    "too_many_terminals": _("%(cluster)s allows you no more terminals at once. Close another terminal first."),
    "terminal_refused": _("The SSH server of %(cluster)s gives no terminal to this login. Its key may lack “pty”."),
}
OF_A_TUNNEL = {
    "no_tunnel": _(
        "The portal cannot reach it from the login node of %(cluster)s. It may have just ended, or a firewall may be "
        "in the way. %(detail)s"
    ),
    "too_many_tunnels": _("%(cluster)s allows you no more connections at once. Close a session or a terminal first."),
}
SENTENCES = OF_THE_CLUSTER | OF_THE_CREDENTIAL | OF_THE_REGISTRATION | OF_A_TERMINAL | OF_A_TUNNEL
FIELD_AT_FAULT = {
    **dict.fromkeys(["code_needed", "code_refused", "second_code"], "code"),
    **dict.fromkeys(["root_refused", "system_account", "other_name"], "username"),
}


def _worded(code: str, values: dict[str, object]) -> str:
    return (SENTENCES[code] % values).strip()


class ClusterProblem(Problem):
    """Worded when it is read, since the thread that meets it may not know the reader's language."""

    def __init__(self, cluster: Cluster, code: str, detail: str = "") -> None:
        self.cluster, self.detail = cluster, printable(detail)[:500]
        values = {"cluster": cluster, "host": cluster.host, "detail": self.detail}
        status = 503 if code in OF_THE_CLUSTER | OF_A_TUNNEL else 400 if code in OF_THE_CREDENTIAL else 409
        super().__init__(code, lazy(_worded, str)(code, values), status)

    @classmethod
    def noted_on(cls, row: NotesProblem | None, cluster: Cluster) -> Self | None:
        return cls(cluster, row.problem, row.problem_detail) if row and row.problem else None

    @property
    def is_of_the_cluster(self) -> bool:
        return self.code in OF_THE_CLUSTER

    @property
    def field(self) -> str | None:
        """The field of a sign-in form that is at fault, if any."""
        return FIELD_AT_FAULT.get(self.code, "password") if self.code in OF_THE_CREDENTIAL else None
