blank_line:
  script: |
    printf 'echo start\r\n\r\npython3 run.py\r\n' >inner.sh
    bash inner.sh
  exit_code: 2
  errors: |
    inner.sh: line 2: $'\r': command not found
    python3: can't open file '/stage/alice/job/run.py\r': [Errno 2] No such file or directory
env_shebang:
  script: |
    printf '#!/usr/bin/env python3\r\n' >run.py; chmod +x run.py
    ./run.py
  exit_code: 127
  errors: |
    /usr/bin/env: ‘python3\r’: No such file or directory
    /usr/bin/env: use -[v]S to pass options in shebang lines
syntax:
  script: |
    printf 'for i in 1 2; do\r\necho $i\r\ndone\r\n' >inner.sh
    bash inner.sh
  exit_code: 2
  errors: "inner.sh: line 1: syntax error near unexpected token `$'do\\r''\ninner.sh: line 1: `for i in 1 2; do\r'\n"
file_name:
  script: |
    touch input.dat; printf 'cat input.dat\r\n' >inner.sh
    bash inner.sh
  exit_code: 1
  errors: |
    cat: 'input.dat'$'\r': No such file or directory
cd:
  script: |
    printf 'cd /tmp\r\n' >inner.sh
    bash inner.sh
  exit_code: 1
  errors: |
    inner.sh: line 1: cd: $'/tmp\r': No such file or directory
set:
  script: |
    printf 'set -e\r\n' >inner.sh
    bash inner.sh
  exit_code: 2
  errors: "inner.sh: line 1: set: -\r: invalid option\nset: usage: set [-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]\n"
pipefail:
  script: |
    printf 'set -o pipefail\r\n' >inner.sh
    bash inner.sh
  exit_code: 2
  errors: "inner.sh: line 1: set: pipefail\r: invalid option name\n"
python_open:
  script: |
    cat >run.py <<'END'
    open('input.dat\r')
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        open('input.dat\r')
    FileNotFoundError: [Errno 2] No such file or directory: 'input.dat\r'
module:
  script: |
    . /etc/profile.d/modules.sh
    printf 'module load hello\r\n' >inner.sh
    . inner.sh
  exit_code: 1
  errors: "ERROR: Unable to locate a modulefile for 'hello\r'\n"
pt_BR:
  script: |
    printf 'echo start\r\n\r\npython3 run.py\r\n' >inner.sh
    bash inner.sh
  locale: pt_BR
  exit_code: 2
  errors: |
    inner.sh: linha 2: $'\r': comando não encontrado
    python3: can't open file '/stage/alice/job/run.py\r': [Errno 2] No such file or directory
es_ES:
  script: |
    printf 'echo start\r\n\r\npython3 run.py\r\n' >inner.sh
    bash inner.sh
  locale: es_ES
  exit_code: 2
  errors: |
    inner.sh: línea 2: $'\r': orden no encontrada
    python3: can't open file '/stage/alice/job/run.py\r': [Errno 2] No such file or directory
fr_FR:
  script: |
    printf 'echo start\r\n\r\npython3 run.py\r\n' >inner.sh
    bash inner.sh
  locale: fr_FR
  exit_code: 2
  errors: |
    inner.sh: ligne 2: $'\r' : commande introuvable
    python3: can't open file '/stage/alice/job/run.py\r': [Errno 2] No such file or directory
older_bash:
  written: true
  exit_code: 126
  errors: |
    job.sh: ./inner.sh: /bin/bash^M: bad interpreter: No such file or directory
