hierarchy:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    module load gromacs/2024
    gmx_mpi mdrun
  exit_code: 127
  errors: |
    Lmod has detected the following error: These module(s) or extension(s) exist
    but cannot be loaded as requested: "gromacs/2024"
       Try: "module spider gromacs/2024" to see how to load the module(s).



    job.sh: line 3: gmx_mpi: command not found
  name: gromacs/2024
stops_there:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    set -e
    module load gromacs/2024
    gmx_mpi mdrun
  exit_code: 1
  errors: |
    Lmod has detected the following error: These module(s) or extension(s) exist
    but cannot be loaded as requested: "gromacs/2024"
       Try: "module spider gromacs/2024" to see how to load the module(s).
  name: gromacs/2024
prerequisite:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    set -e
    module load tool
  exit_code: 1
  errors: |
    Lmod has detected the following error: Cannot load module "tool/1" without
    these module(s) loaded:
       python

    While processing the following module(s):
        Module fullname  Module Filename
        ---------------  ---------------
        tool/1           /opt/modules/Core/tool/1.lua
  name: tool/1
french:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    module load gromacs/2024
    gmx_mpi mdrun
  locale: fr_FR.UTF-8
  exit_code: 127
  errors: |
    Lmod a détecté l'erreur suivante : Ce ou ces module(s) existent, mais ne
    peuvent pas être chargés tel que demandé: "gromacs/2024"
       Utilisez: "module spider gromacs/2024" pour voir la façon de les charger.



    job.sh: line 3: gmx_mpi: command not found
  name: gromacs/2024
spanish:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    module load gromacs/2024
    gmx_mpi mdrun
  locale: es_ES.UTF-8
  exit_code: 127
  errors: |
    Lmod ha detectado el siguiente error: Estos módulos existen pero no pueden
    ser cargados como ha solicitado: "gromacs/2024"
       Intente: "module spider gromacs/2024" para ver como cargar los módulos.



    job.sh: line 3: gmx_mpi: command not found
  name: gromacs/2024
