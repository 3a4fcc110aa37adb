environment_modules:
  script: |
    . /etc/profile.d/modules.sh
    module load gromacs/2024
    gmx_mpi mdrun
  exit_code: 127
  errors: |
    ERROR: Unable to locate a modulefile for 'gromacs/2024'
    job.sh: line 3: gmx_mpi: command not found
  name: gromacs/2024
lmod:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    module load gromacs/2024
    gmx_mpi mdrun
  exit_code: 127
  errors: |
    Lmod Warning: MODULEPATH is undefined.



    Lmod has detected the following error: The following module(s) are unknown:
    "gromacs/2024"

    Please check the spelling or version number. Also try "module spider ..."
    It is also possible your cache file is out-of-date; it may help to try:
      $ module --ignore_cache load "gromacs/2024"

    Also make sure that all modulefiles written in TCL start with the string
    #%Module



    job.sh: line 3: gmx_mpi: command not found
  name: gromacs/2024
then_import:
  script: |
    . /etc/profile.d/modules.sh
    module load gromacs/2024
    cat >run.py <<'END'
    import gmxapi
    END
    python3 run.py
  exit_code: 1
  errors: |
    ERROR: Unable to locate a modulefile for 'gromacs/2024'
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import gmxapi
    ModuleNotFoundError: No module named 'gmxapi'
  name: gromacs/2024
lmod_french:
  script: |
    . /opt/conda/lmod/lmod/init/bash
    module load absent
    gmx_mpi mdrun
  locale: fr_FR.UTF-8
  exit_code: 127
  errors: |
    Lmod a détecté l'erreur suivante : Le ou les module(s) suivants sont
    inconnus: "absent"

    Veuillez vérifier l'orthographe ou le numéro de version. Vous pouvez aussi
    essayer "module spider ..."
    Il est aussi possible que votre cache soit désuète. Essayez :
      $ module --ignore_cache load "absent"



    job.sh: line 3: gmx_mpi: command not found
  name: absent
