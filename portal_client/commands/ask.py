import click

from portal_client import display, session
from portal_client.api import Api
from portal_client.commands.common import Command, cluster_option, complete_job, confirm, json_option, yes_option
from portal_client.lookup import PORTAL_ID, job_by_id

PARTS = ("request", "diagnosis", "script", "stdout", "stderr")


@click.command(cls=Command)
@click.argument("job_id", metavar="[JOB]", required=False, shell_complete=complete_job)
@click.argument("message", default="")
@click.option("--task", type=click.IntRange(0), metavar="INDEX", help="[default: the first that has failed]")
@click.option("--leave-out", multiple=True, type=click.Choice(PARTS), help="Do not send that part.")
@click.option("--withdraw", metavar="REQUEST", help="Erase one that you have sent.")
@yes_option
@cluster_option
@json_option
def ask(
    job_id: str | None,
    message: str,
    task: int | None,
    leave_out: tuple[str, ...],
    withdraw: str | None,
    yes: bool,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Ask the centre's staff for help with a job. Alone, list your requests and their answers.

    It shows all that would be sent, and asks before it sends.
    """
    if withdraw is not None and (job_id or not PORTAL_ID.fullmatch(withdraw)):
        raise click.UsageError("Give --withdraw alone, with a request's id from `hpcportal ask`.")
    if job_id is None and (task is not None or leave_out):
        raise click.UsageError("Say which job.")
    if job_id is not None and not message.strip():
        raise click.UsageError('Give your question too: hpcportal ask JOB "Why does it stop?"')
    api = session.connect()
    if withdraw:
        api.call("DELETE", f"help-requests/{withdraw.lower()}/")
        display.say("It is withdrawn. An e-mail that has gone cannot be recalled.")
        return
    if job_id is None:
        _list(api, as_json)
        return
    route = f"jobs/{job_by_id(api, job_id, cluster)['id']}/help/"
    draft = api.get(route, task=task)
    parts = [(part["title"], part["text"]) for part in draft["parts"] if part["name"] not in leave_out]
    for title, text in [("Your message", message), *parts]:
        display.print_text(f"==> {title} <==\n{text.rstrip()}\n\n", err=True)
    if draft["problem"]:
        display.say(f"Its output is not included. {draft['problem']}")
    also = f", and by e-mail to {draft['mail_to']}" if draft["mail_to"] else ""
    confirm(f"Send this to the centre's staff in the portal{also}?", yes=yes)
    body = {"draft": draft["draft"], "message": message, "leave_out": leave_out}
    sent = api.persist(lambda: api.call("POST", route, json=body))
    display.say("It is sent. `hpcportal ask` shows any answer.")
    if as_json:
        display.print_json(sent)
    else:
        click.echo(sent["id"])


def _list(api: Api, as_json: bool) -> None:
    requests = list(api.each("help-requests/", 100))
    if as_json:
        display.print_json(requests)
        return
    if not requests:
        display.say("You have not asked for help.")
    rows = [(each["id"], each["title"], each["state"], display.moment(each["created_at"])) for each in requests]
    display.print_table(("REQUEST", "ABOUT", "STATE", "SENT"), rows)
    for each in requests:
        if each["answer"]:
            display.print_text(f"\n==> The answer about {each['title']} <==\n{each['answer']}")
