"""Slurm, with or without accounting."""

from clusters.schedulers.base import Feature, Scheduler
from clusters.schedulers.slurm import description, directives, meaning, overview, reasons, status, submit, trial, usage


class Slurm(Scheduler):
    title = "Slurm"
    features = frozenset(
        {
            Feature.ARRAYS,
            Feature.HOLD,
            Feature.AFTER,
            Feature.AFTER_ANY,
            Feature.NODES,
            Feature.ACCOUNTS,
            Feature.INTERACTIVE,
        }
    )
    prefix = "#SBATCH"
    other_prefixes = ("#PBS",)
    messages = directives.MESSAGES | submit.MESSAGES
    job_id_word = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}"
    task_number_word = "$SLURM_ARRAY_TASK_ID"
    interactive_id = r"salloc: (?:Pending|Granted) job allocation ([0-9]+)\s"

    scan = staticmethod(directives.scan)
    interpret = staticmethod(meaning.interpret)
    check = staticmethod(submit.check)

    submit_command = staticmethod(submit.submit_command)
    parse_submit = staticmethod(submit.parse_submit)
    trial_command = staticmethod(trial.trial_command)
    parse_trial = staticmethod(trial.parse_trial)
    interactive_command = staticmethod(submit.interactive_command)

    status_commands = staticmethod(status.status_commands)
    parse_status = staticmethod(status.parse_status)
    accounting_command = staticmethod(status.accounting_command)
    parse_accounting = staticmethod(status.parse_accounting)
    why_waiting = staticmethod(reasons.why_waiting)
    usage_command = staticmethod(usage.usage_command)
    parse_usage = staticmethod(usage.parse_usage)
    describe_commands = staticmethod(description.describe_commands)
    parse_descriptions = staticmethod(description.parse_descriptions)
    cancel_command = staticmethod(status.cancel_command)
    hold_command = staticmethod(status.hold_command)
    release_command = staticmethod(status.release_command)
    record_command = staticmethod(status.record_command)

    version_command = staticmethod(overview.version_command)
    parse_version = staticmethod(overview.parse_version)
    overview_commands = staticmethod(overview.overview_commands)
    parse_overview = staticmethod(overview.parse_overview)
    whole_queue_command = staticmethod(overview.whole_queue_command)
    accounts_command = staticmethod(overview.accounts_command)
