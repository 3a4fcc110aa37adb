no_init:
  script: |
    PATH=/opt/conda/condabin:$PATH
    conda activate torch-env
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |2

    CondaError: Run 'conda init' before 'conda activate'

    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
no_conda:
  script: |
    conda activate torch-env
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |
    job.sh: line 1: conda: command not found
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
source_activate:
  script: |
    source activate torch-env
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |
    job.sh: line 1: activate: No such file or directory
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
