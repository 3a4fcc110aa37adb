"""Which limit of an account or a QOS a job is over, for a job that was refused or has not been submitted yet."""

from clusters.schedulers.findings import gettext_noop

# By the codes of `waiting.SENTENCES`, whose own sentences are about a job that is in the queue.
SENTENCES = {
    "over_time": gettext_noop("It asks for more time than a job may have."),
    "over_cpus": gettext_noop("It asks for more CPUs than a job may have."),
    "over_gpus": gettext_noop("It asks for more GPUs or other devices than a job may have."),
    "over_memory": gettext_noop("It asks for more memory than a job may have."),
    "over_nodes": gettext_noop("It asks for more nodes than a job may have."),
    "over_limit": gettext_noop("It is over a limit for each job."),
    "under_minimum": gettext_noop("It asks for less than a job must have there."),
    "user_jobs": gettext_noop("You would have more jobs at once than you may."),
    "user_cpus": gettext_noop("You would use more CPUs at once than you may."),
    "user_gpus": gettext_noop("You would use more GPUs or other devices at once than you may."),
    "user_memory": gettext_noop("You would use more memory at once than you may."),
    "user_nodes": gettext_noop("You would use more nodes at once than you may."),
    "user_limit": gettext_noop("You would use more of a resource at once than you may."),
    "shared_limit": gettext_noop("Your account, group or queue would use more at once than it may."),
    "allowance": gettext_noop("Too little is left of the computing time that you or your account may use."),
}
