cp:
  script: |
    cp job.sh /dev/full
  exit_code: 1
  errors: |
    cp: error writing '/dev/full': No space left on device
python:
  script: |
    cat >run.py <<'END'
    with open('/dev/full', 'w') as file:
        file.write('x')
    END
    python3 run.py
  exit_code: 1
  errors: |
    OSError: [Errno 28] No space left on device

    During handling of the above exception, another exception occurred:

    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        with open('/dev/full', 'w') as file:
    OSError: [Errno 28] No space left on device
pt_BR:
  script: |
    cp job.sh /dev/full
  locale: pt_BR
  exit_code: 1
  errors: |
    cp: erro de escrita de '/dev/full': Não há espaço disponível no dispositivo
es_ES:
  script: |
    cp job.sh /dev/full
  locale: es_ES
  exit_code: 1
  errors: |
    cp: error al escribir en '/dev/full': No queda espacio en el dispositivo
fr_FR:
  script: |
    cp job.sh /dev/full
  locale: fr_FR
  exit_code: 1
  errors: |
    cp: erreur d'écriture dans '/dev/full': Aucun espace disponible sur le périphérique
quota:
  written: true
  exit_code: 1
  errors: |
    cp: error writing 'copy': Disk quota exceeded
