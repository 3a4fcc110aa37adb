"""The keys of the site file, and the model field behind each."""

RANGES = ("cpus", "gpus", "nodes", "memory_mb")  # Each a mapping of min and max.
WALLTIMES = {"min_walltime": "min_walltime_seconds", "max_walltime": "max_walltime_seconds"}
LINE_LISTS = (
    "host_keys", "jump_host_keys", "portal_addresses", "file_roots", "extra_directives", "choices", "result_patterns",
)  # fmt: skip


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


CLUSTER = _same(
    "name", "title", "host", "port", "host_keys", "jump_host", "jump_port", "jump_host_keys", "scheduler",
    "scheduler_options", "realm", "stage_root", "groups", "requires_account", "keys_after_code", "command_prologue",
    "job_prologue", "in_maintenance", "maintenance_message", "file_roots", "lists_shell_jobs", "allows_terminals",
    "allows_keys", "sends_push", "portal_addresses", "max_calls_a_minute", "allows_surveys",
)  # fmt: skip
QUEUE = {
    **_same("name", "description", "groups"),
    "open": "is_open",
    **WALLTIMES,
    "default_walltime": "default_walltime_seconds",
    **_same("max_jobs_per_user", "extra_directives"),
}
APPLICATION = {**_same("name", "description", "default_interpreter", "script_template", "result_patterns"), **WALLTIMES}
WEB = {"preset": "web_preset", "command": "web_command", "setup": "web_setup", "idle_timeout": "web_idle_seconds"}
WORKFLOW = {"engine": "workflow_engine", "setup": "workflow_setup", "submits_jobs": "workflow_submits_jobs"}
PARAMETER = {
    **_same("name", "label"),
    "type": "kind",
    "help": "help_text",
    **_same("required", "default", "choices", "minimum", "maximum"),
}
AUTHORITY = ("key_file", "command", "min_uid")
# With the keys that hold other keys, or stand for several fields.
ALL_OF_A_CLUSTER = [*CLUSTER, "certificate_authority", "queues", "applications"]
ALL_OF_A_QUEUE = [*QUEUE, *RANGES]
ALL_OF_AN_APPLICATION = [*APPLICATION, *RANGES, "queues", "fields", "web", "workflow"]
BY_FIELD = {field: key for table in (QUEUE, APPLICATION, PARAMETER) for key, field in table.items()} | {
    f"{end}_{name}": f"{name}.{end}" for name in RANGES for end in ("min", "max")
}
BY_FIELD |= {field: f"web.{key}" for key, field in WEB.items()}
BY_FIELD |= {field: f"workflow.{key}" for key, field in WORKFLOW.items()}
