bash:
  script: |
    echo 'int main(){*(volatile int*)0=1;}' >a.c && gcc -w a.c -o solver
    ./solver
  exit_code: 139
  errors: |
    job.sh: line 2:  5178 Segmentation fault      ./solver
mpirun:
  script: |
    echo 'int main(){*(volatile int*)0=1;}' >a.c && gcc -w a.c -o solver
    mpirun -np 1 ./solver
  exit_code: 139
  errors: |
    --------------------------------------------------------------------------
    Primary job  terminated normally, but 1 process returned
    a non-zero exit code. Per user-direction, the job has been aborted.
    --------------------------------------------------------------------------
    --------------------------------------------------------------------------
    mpirun noticed that process rank 0 with PID 0 on node node01 exited on signal 11 (Segmentation fault).
    --------------------------------------------------------------------------
faulthandler:
  script: |
    python3 -X faulthandler -c 'import ctypes; ctypes.string_at(0)'
  exit_code: 139
  errors: |
    Fatal Python error: Segmentation fault

    Current thread 0x00007feb4ec1c040 (most recent call first):
      File "/usr/lib/python3.11/ctypes/__init__.py", line 519 in string_at
      File "<string>", line 1 in <module>
    job.sh: line 1:  5194 Segmentation fault      python3 -X faulthandler -c 'import ctypes; ctypes.string_at(0)'
pt_BR:
  script: |
    echo 'int main(){*(volatile int*)0=1;}' >a.c && gcc -w a.c -o solver
    ./solver
  locale: pt_BR
  exit_code: 139
  errors: |
    job.sh, linha 2:  5218 Falha de segmentação  ./solver
es_ES:
  script: |
    echo 'int main(){*(volatile int*)0=1;}' >a.c && gcc -w a.c -o solver
    ./solver
  locale: es_ES
  exit_code: 139
  errors: |
    job.sh: línea 2:  5238 Violación de segmento  ./solver
fr_FR:
  script: |
    echo 'int main(){*(volatile int*)0=1;}' >a.c && gcc -w a.c -o solver
    ./solver
  locale: fr_FR
  exit_code: 139
  errors: |
    job.sh : ligne 2 :  5258 Erreur de segmentation  ./solver
srun:
  script: |
    sbatch --wrap 'srun ./solver'
  exit_code: 139
  errors: |
    srun: error: node01: task 0: Segmentation fault
