name:
  script: |
    . /opt/conda/etc/profile.d/conda.sh
    conda activate torch-env
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |2

    EnvironmentNameNotFound: Could not find conda environment: torch-env
    You can list all discoverable environments with `conda info --envs`.


    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
  name: torch-env
path:
  script: |
    . /opt/conda/etc/profile.d/conda.sh
    conda activate ./torch-env
    cat >run.py <<'END'
    import torch
    END
    python3 run.py
  exit_code: 1
  errors: |2

    EnvironmentLocationNotFound: Not a conda environment: /stage/alice/job/torch-env

    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
  name: /stage/alice/job/torch-env
