crlf_shebang:
  script: |
    printf '#!/bin/bash\r\necho\r\n' >inner.sh; chmod +x inner.sh
    ./inner.sh
  exit_code: 127
  errors: |
    job.sh: line 2: ./inner.sh: cannot execute: required file not found
  name: ./inner.sh
pt_BR:
  script: |
    printf '#!/bin/bash\r\necho\r\n' >inner.sh; chmod +x inner.sh
    ./inner.sh
  locale: pt_BR
  exit_code: 127
  errors: |
    job.sh: linha 2: ./inner.sh: cannot execute: required file not found
  name: ./inner.sh
es_ES:
  script: |
    printf '#!/bin/bash\r\necho\r\n' >inner.sh; chmod +x inner.sh
    ./inner.sh
  locale: es_ES
  exit_code: 127
  errors: |
    job.sh: línea 2: ./inner.sh: no se puede ejecutar: no se ha encontrado el fichero requerido
  name: ./inner.sh
fr_FR:
  script: |
    printf '#!/bin/bash\r\necho\r\n' >inner.sh; chmod +x inner.sh
    ./inner.sh
  locale: fr_FR
  exit_code: 127
  errors: |
    job.sh: ligne 2: ./inner.sh : ne peut exécuter : le fichier requis n'a pas été trouvé
  name: ./inner.sh
