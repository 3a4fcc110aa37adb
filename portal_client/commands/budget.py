from collections.abc import Iterator, Sequence

import click

from portal_client import display, session
from portal_client.api import Api, Json
from portal_client.commands.common import Command, cluster_option, json_option
from portal_client.errors import Failure
from portal_client.planning import Form

UNITS = {"cpu": "core-hours", "gpu": "GPU-hours", "billing": "billing hours"}
OUTCOMES = {"may_run_out": " That may run out.", "will_wait": " It would wait until there is more."}
AMOUNTS = ("USED", "LIMIT", "LEFT")


@click.command(cls=Command)
@cluster_option
@json_option
def budget(cluster: str | None, as_json: bool) -> None:
    """Show what is left of your allocations and disk quotas."""
    api = session.connect()
    found = api.get(f"clusters/{session.choose_cluster(api, cluster)['name']}/budget/")
    if found["problem"]:
        display.say(f"These figures may be old. {found['problem']}")
    if as_json:
        display.print_json(found)
        return
    if allocations := found["allocations"]:
        _print_allocations(allocations)
    else:
        display.say("The cluster reports no allocations.")
    rows = [row for disk in found["disks"] for row in _disk_rows(disk)]
    display.print_table(("FOLDER", "QUOTA OF", *AMOUNTS), rows, right=AMOUNTS)


def costs_of(api: Api, forms: Sequence[Form]) -> list[Json]:
    """Of jobs that have passed their check, which stands even if this cannot be told. They are added up by limit."""
    totals: dict[tuple[str, ...], Json] = {}
    try:
        costs = [cost for form in forms for cost in api.call("POST", "jobs/cost/", fields=form)["costs"]]
    except Failure as error:
        display.say(f"What it would take of your allocation is not known. {error.message}")
        return []
    for cost in costs:
        limit = cost["limit"]
        whose = cost["account"] if limit["holder"] == "user" else ""  # A user has a limit in each account.
        if (total := totals.setdefault((limit["resource"], limit["holder"], limit["name"], whose), cost)) is not cost:
            total["minutes"] += cost["minutes"]
            total["is_engine_only"] |= cost["is_engine_only"]
            if would_wait([total, cost]):
                total["outcome"] = "will_wait"
            elif total["minutes"] > limit["left_minutes"]:
                total["outcome"] = "may_run_out"
    return list(totals.values())


def would_wait(costs: Sequence[Json]) -> bool:
    return any(cost["outcome"] == "will_wait" for cost in costs)


def print_costs(costs: Sequence[Json]) -> None:
    for cost in costs:
        amount = f"{_hours(cost['minutes'])} of the {_hours(cost['limit']['left_minutes'])}"
        sentence = f"It would take up to {amount} {UNITS[cost['limit']['resource']]} left in {cost['account']}."
        click.echo(display.plain(sentence + OUTCOMES.get(cost["outcome"], "")))
    if any(cost["is_engine_only"] for cost in costs):
        click.echo("That leaves out the jobs that the workflow engine submits. Each of them is charged too.")


def _print_allocations(allocations: Json) -> None:
    rows: list[tuple[str, ...]] = []
    for account in allocations["accounts"]:
        name = account["account"] + (f" in {account['queue']}" if account["queue"] else "")
        unlimited = "not shown" if account["hides_limits"] else "none"
        rows += [_limit_row(name, limit) for limit in account["left"]] or [
            (name, UNITS["cpu"], "", _hours(account["used_minutes"]["cpu"]), unlimited, "")
        ]
    rows += [_limit_row("", limit) for limit in allocations["qos_limits"]]
    display.print_table(("ACCOUNT", "IN", "LIMIT OF", *AMOUNTS), rows, right=AMOUNTS)
    if allocations["reset_period"]:
        click.echo(display.plain(f"The count starts again {allocations['reset_period']}."))
    members = [
        (member["account"], member["login"], *(_hours(member["used_minutes"][each]) for each in UNITS))
        for account in allocations["coordinated"]
        for member in account["members"]
    ]
    if members:
        click.echo()
        units = [unit.upper() for unit in UNITS.values()]
        display.print_table(("ACCOUNT", "MEMBER", *units), members, right=units)
    click.echo()


def _limit_row(account: str, limit: Json) -> tuple[str, ...]:
    amounts = (_hours(limit[f"{name}_minutes"]) for name in ("used", "limit", "left"))
    return account, UNITS[limit["resource"]], f"{limit['holder']} {limit['name']}", *amounts


def _disk_rows(disk: Json) -> Iterator[tuple[str, ...]]:
    for quota in disk["quotas"]:
        amounts = [quota[name] for name in ("used", "limit", "left")]
        shown = map(display.size, amounts) if quota["unit"] == "bytes" else (f"{each:,} files" for each in amounts)
        yield disk["path"], quota["holder"], *shown
    if not disk["quotas"]:
        free = disk["file_system_free_bytes"]
        yield disk["path"], "none reported", "", "", "" if free is None else f"{display.size(free)} for all users"


def _hours(minutes: int) -> str:
    return f"{minutes / 60:,.2f}"
