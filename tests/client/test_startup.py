UNIX_ONLY = ["fcntl", "resource", "pwd", "grp", "termios", "tty", "pty"]
SERVERS = [
    "django",
    "rest_framework",
    "celery",
    "paramiko",
    "cryptography",
    "jobs",
    "filebrowser",
    "clusters.models",
    "clusters.transport",
]


def without(shell, modules):
    """Importing any of them fails."""
    shell.command[-1] = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n{shell.command[-1]}"


def test_the_help_has_two_groups_and_loads_nothing_slow(stranger):
    without(stranger, [*SERVERS, "tqdm", "tabulate", "truststore", "yaml", "pathspec"])
    researchers, administrators = stranger("--help").stdout.split("Commands for ")[1:]
    assert "\n  submit " in researchers and "\n  serve " in administrators


def test_the_client_works_without_django_and_without_what_windows_lacks(alice, there):
    without(alice, SERVERS + UNIX_ONLY)
    alice.write({"job.sh": "#!/bin/sh\ncat data/a", "data/a": "1", "data/b": "2"})
    alice("put", "data", there)
    alice("get", there / "data", "back")
    assert "data/" in alice("ls", there).stdout
    assert alice("submit", "job.sh", "data", "--wait").stdout == (alice.folder / "back/data/a").read_text()


def test_an_administrators_command_on_windows_says_that_it_needs_linux(stranger):
    without(stranger, UNIX_ONLY)
    for command in ("serve", "demo", "doctor"):
        assert "runs on Linux" in stranger(command, status=1).stderr
