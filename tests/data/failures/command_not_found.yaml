bash:
  script: |
    gmx_mpi mdrun
  exit_code: 127
  errors: |
    job.sh: line 1: gmx_mpi: command not found
  name: gmx_mpi
dash:
  script: |
    sh -c 'gmx_mpi mdrun'
  exit_code: 127
  errors: |
    sh: 1: gmx_mpi: not found
  name: gmx_mpi
tcsh:
  script: |
    tcsh -c 'gmx_mpi mdrun'
  exit_code: 1
  errors: |
    gmx_mpi: Command not found.
  name: gmx_mpi
env:
  script: |
    env gmx_mpi
  exit_code: 127
  errors: |
    env: ‘gmx_mpi’: No such file or directory
  name: gmx_mpi
exec:
  script: |
    exec gmx_mpi
  exit_code: 127
  errors: |
    job.sh: line 1: exec: gmx_mpi: not found
  name: gmx_mpi
mpirun:
  script: |
    mpirun -np 1 gmx_mpi
  exit_code: 134
  errors: |
    --------------------------------------------------------------------------
    mpirun was unable to find the specified executable file, and therefore
    did not launch the job.  This error was first reported for process
    rank 0; it may have occurred for other processes as well.

    NOTE: A common cause for this error is misspelling a mpirun command
          line parameter option (remember that mpirun interprets the first
          unrecognized command line token as the executable).

    Node:       node01
    Executable: gmx_mpi
    --------------------------------------------------------------------------
  name: gmx_mpi
pt_BR:
  script: |
    gmx_mpi mdrun
  locale: pt_BR
  exit_code: 127
  errors: |
    job.sh: linha 1: gmx_mpi: comando não encontrado
  name: gmx_mpi
es_ES:
  script: |
    gmx_mpi mdrun
  locale: es_ES
  exit_code: 127
  errors: |
    job.sh: línea 1: gmx_mpi: orden no encontrada
  name: gmx_mpi
fr_FR:
  script: |
    gmx_mpi mdrun
  locale: fr_FR
  exit_code: 127
  errors: |
    job.sh: ligne 1: gmx_mpi : commande introuvable
  name: gmx_mpi
srun:
  script: |
    sbatch --wrap 'srun gmx_mpi'
  exit_code: 2
  errors: |
    slurmstepd-node01: error: execve(): gmx_mpi: No such file or directory
    srun: error: node01: task 0: Exited with exit code 2
  name: gmx_mpi
