"""A port on which a running job listens by itself, such as a dashboard's. An agent is started beside it."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from clusters import access
from clusters.problems import ClusterProblem
from clusters.transport.shell import Reply, assignments, quote
from common.problems import Problem
from jobs import nodes, sessions
from jobs.agent.listening import ports_of
from jobs.kinds.web import agent_for
from jobs.models import Job, Session
from jobs.remote.web import parse_report
from webapps import tunnels

LIST = "echo; id -u; cat /proc/net/tcp /proc/net/tcp6 2>/dev/null; PATH=$PATH:/usr/sbin ss -tlnp; true"
PROGRAM = re.compile(r':([0-9]{1,5}) .* users:\(\("([^"]*)"')
# The agent outlives this command. Its report is the first line that starts as JSON does.
START = """
while IFS= read -r line; do
    [[ $line == '{'* ]] && echo "$line" && break
    echo "$line" >&2
done < <(eval "exec setsid $on_node bash -s" <<<"$script" 2>&1)
"""
SECONDS_TO_ANSWER = 30


def listed(job: Job) -> dict[int, str]:
    """Its user's on its first node, each with its program's name if `ss` tells that. Raises Problem."""
    reply = _run(job, f"{nodes.command(job)} bash -s <<<{quote(LIST)}")
    user = next((int(line) for line in reply.text.splitlines() if line.isdecimal()), None)
    if user is None:
        raise _unreached(reply)
    of_agents = Session.objects.filter(job__registration=job.registration, job__state=job.state)
    ports = ports_of(user, reply.text).keys() - set(of_agents.values_list("port", flat=True))
    programs = dict(PROGRAM.findall(reply.text))
    return {port: programs.get(str(port), "") for port in sorted(ports)}


def session_for(job: Job, port: int) -> Session:
    """Raises Problem."""
    if port not in listed(job):
        raise Problem("no_such_port", _("No program of yours listens on that port of the job's node."), 409)
    session = job.sessions.get_or_create(own_port=port)[0]
    with suppress(ClusterProblem):
        if session.port:
            tunnels.try_out(job.registration, session.pk)
            return session
    script = f"eval {quote(agent_for(session, {'port': port}))}"
    reply = _run(job, assignments(on_node=nodes.command(job), script=script) + START)
    if not (report := parse_report(reply.text)):
        raise _unreached(reply)
    sessions.note(session, report)
    return session


def _run(job: Job, script: str) -> Reply:
    with access.connect(job.registration) as connection:
        return connection.run(script, timeout=SECONDS_TO_ANSWER)


def _unreached(reply: Reply) -> Problem:
    return Problem("node_unreached", _("Nothing could be started on the job's node. %s") % reply.error[-500:], 502)
