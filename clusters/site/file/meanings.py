"""What each key means, for the schema and the manual's tables. It is Markdown, with links from docs/reference/."""

_SIGNING_IN = "../how-to/admin/signing-in.md"
_LIMITS = {
    "cpus": "The fewest and the most CPUs of a job, over all its nodes, as in `{min: 2, max: 10}`.",
    "gpus": "The fewest and the most GPUs of a job, over all its nodes.",
    "nodes": "The fewest and the most nodes of a job.",
    "memory_mb": "The least and the most memory on each node, as in `{max: 64G}`. A bare number is in MiB.",
    "min_walltime": "The shortest wall time that a job may ask for.",
    "max_walltime": "The longest wall time, such as `20m`, `2h`, `30d` or `120:00:00`.",
}

CLUSTER = {
    "name": "Its name in URLs and in the API. It may have letters, digits, `-` and `_`.",
    "title": "Its name as people see it.",
    "host": "The login node's host name or address.",
    "port": "The login node's SSH port.",
    "host_keys": "The login node's public keys, as `ssh-keyscan` prints them. Nobody can sign in until there is one. "
    "**Test connection**, in the admin, shows the key and pins it.",
    "jump_host": "A host through which to reach the login node. It gets the same login, and users answer its "
    "questions too.",
    "jump_port": "The jump host's SSH port.",
    "jump_host_keys": "The jump host's public keys.",
    "scheduler": "The cluster's [scheduler](schedulers/index.md).",
    "scheduler_options": "Names that differ between sites, such as that of the resource for GPUs. "
    "[Each scheduler](schedulers/index.md) has its own.",
    "stage_root": "The folder in which jobs get their own folders, such as `/stage/{user}`. The compute nodes must "
    "see it.",
    "file_roots": 'Other places that Files offers, such as `["/scratch/{user}", /project]`.',
    "command_prologue": "Bash that runs before the scheduler's commands, such as `module load slurm`.",
    "job_prologue": "Bash that runs in every job, before the user's script.",
    "requires_account": "Whether every job must name an account.",
    "realm": "Give the same word to clusters on which one login is one person. That person then has "
    f"[one account]({_SIGNING_IN}#one-person-one-account) on the portal.",
    "groups": "The Unix groups that are offered this cluster. If there are none, everyone is. To "
    f"[keep others out]({_SIGNING_IN}), also set sshd's `AllowGroups`.",
    "allows_keys": f"Whether your policy lets the portal install [its SSH keys]({_SIGNING_IN}#credentials). They log "
    "in without any second factor.",
    "keys_after_code": "Whether the portal installs its key after a sign-in with a one-time code too. Turning it on "
    "also turns on `allows_keys`, unless the file gives that.",
    "portal_addresses": "Addresses or networks from which "
    f"[the portal's keys work]({_SIGNING_IN}#where-a-key-works-from), besides those that it finds by itself.",
    "certificate_authority": f"Has the portal log in with [short-lived certificates]({_SIGNING_IN}"
    "#a-certificate-authority). `null` removes it.",
    "sends_push": "Whether logins are approved on a phone. If so, the portal holds no password.",
    "allows_terminals": "Whether users get [terminals and interactive jobs](../how-to/admin/features.md#terminals).",
    "lists_shell_jobs": "Whether Monitoring also lists the jobs that users submit from a shell.",
    "max_calls_a_minute": "How many [questions to the scheduler](../explanation/scheduler-load.md) the portal may ask "
    "in a minute, for all users together.",
    "allows_surveys": "Whether the portal may list the whole queue, to learn whose jobs have changed.",
    "in_maintenance": "Whether the cluster is [in maintenance](../how-to/admin/operations.md#maintenance). No job is "
    "submitted to it meanwhile.",
    "maintenance_message": "What every page says meanwhile.",
    "queues": "The cluster's queues.",
    "applications": "What users can pick in the submit form.",
}
AUTHORITY = {
    "key_file": "The whole path of the authority's private key, on the portal's machine. Give this or `command`.",
    "command": "A program that signs, and its arguments, as a list. No shell reads them.",
    "min_uid": "The lowest user id for which the portal asks for a certificate. It is 1000 if left out.",
}
QUEUE = {
    "name": "Its name in the scheduler.",
    "description": "A line about it, for users.",
    "groups": "The Unix groups that may use it. If there are none, everyone may. A user's groups are read at each "
    "sign-in.",
    "open": "Whether it takes jobs.",
    **_LIMITS,
    "default_walltime": "The wall time of a job that names none. Without it, such a job gets the scheduler's default, "
    "kept within the queue's limits.",
    "max_jobs_per_user": "The most unfinished jobs that one user may have here through the portal. An array counts "
    "once.",
    "extra_directives": "Directives for every job, such as `[--qos=long]`. They are read before the script's own.",
}
APPLICATION = {
    "name": "Its name in the form and in the API. It may have letters, digits, `-` and `_`.",
    "description": "A line about it, for users.",
    "queues": "The names of the queues that it offers. The first is its default.",
    **_LIMITS,
    "default_interpreter": "The program that runs a script without a `#!` line, unless "
    "[its name or its directives](../how-to/jobs.md) show another language.",
    "script_template": "[Bash that runs](../how-to/admin/clusters.md#applications-with-fields) in place of a user's "
    "script.",
    "result_patterns": "[Patterns](../how-to/results.md) for the results that its program prints, such as "
    '`"Total energy = {energy}"`.',
    "fields": "What the form asks users for. Each becomes a variable in the template or the command.",
    "web": "Makes it [a web application](../how-to/admin/web-applications.md), such as JupyterLab.",
    "workflow": "Makes it [a workflow engine](../how-to/admin/features.md#workflow-engines), such as Snakemake.",
}
PARAMETER = {
    "name": "The name of the shell variable.",
    "label": "What the form calls it.",
    "type": "The kind of value that it takes.",
    "help": "A hint that the form shows with it.",
    "required": "Whether users must fill it in. A field that is left empty gives an empty variable.",
    "default": "The value that the form starts with.",
    "choices": "The values of a choice.",
    "minimum": "The lowest value of a number.",
    "maximum": "The highest value of a number.",
}
WEB = {
    "preset": "A program that the portal knows how to start.",
    "command": "Bash that starts any other program, and stays in the foreground. It replaces a preset's own command.",
    "setup": "Bash that runs first, before the user's modules and environment.",
    "idle_timeout": "How long a session may be idle before it is ended. Without it, only the wall time ends it.",
}
WORKFLOW = {
    "engine": "The program that runs the workflow.",
    "setup": "Bash that puts the engine on the `PATH`, such as `module load snakemake`.",
    "submits_jobs": "Whether the engine submits each step as a job. Turn it off if compute nodes may not submit.",
}
