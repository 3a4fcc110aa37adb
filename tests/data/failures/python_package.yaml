import:
  script: |
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
  name: torch
dotted:
  script: |
    cat >run.py <<'END'
    import torch.nn
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch.nn
    ModuleNotFoundError: No module named 'torch'
  name: torch
dash_m:
  script: |
    python3 -m torch
  exit_code: 1
  errors: |
    /usr/bin/python3: No module named torch
  name: torch
under_mpirun:
  script: |
    mpirun -np 2 python3 -c 'import torch'
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'torch'
    --------------------------------------------------------------------------
    Primary job  terminated normally, but 1 process returned
    a non-zero exit code. Per user-direction, the job has been aborted.
    --------------------------------------------------------------------------
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'torch'
    --------------------------------------------------------------------------
    mpirun detected that one or more processes exited with non-zero status, thus causing
    the job to be terminated. The first process to do so was:

      Process name: [[2982,1],1]
      Exit code:    1
    --------------------------------------------------------------------------
  name: torch
srun:
  script: |
    sbatch --wrap 'srun python3 -c "import torch"'
  exit_code: 1
  errors: |
    Traceback (most recent call last):
    srun: error: node01: task 0: Exited with exit code 1
      File "<string>", line 1, in <module>
    ModuleNotFoundError: No module named 'torch'
  name: torch
