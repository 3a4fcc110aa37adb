not_executable:
  script: |
    touch solver
    ./solver
  exit_code: 126
  errors: |
    job.sh: line 2: ./solver: Permission denied
  name: ./solver
mkdir:
  script: |
    mkdir /results
  exit_code: 1
  errors: |
    mkdir: cannot create directory ‘/results’: Permission denied
  name: /results
python:
  script: |
    cat >run.py <<'END'
    open('/results', 'w')
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        open('/results', 'w')
    PermissionError: [Errno 13] Permission denied: '/results'
  name: /results
pt_BR:
  script: |
    touch solver
    ./solver
  locale: pt_BR
  exit_code: 126
  errors: |
    job.sh: linha 2: ./solver: Permissão negada
  name: ./solver
es_ES:
  script: |
    touch solver
    ./solver
  locale: es_ES
  exit_code: 126
  errors: |
    job.sh: línea 2: ./solver: Permiso denegado
  name: ./solver
fr_FR:
  script: |
    touch solver
    ./solver
  locale: fr_FR
  exit_code: 126
  errors: |
    job.sh: ligne 2: ./solver: Permission non accordée
  name: ./solver
