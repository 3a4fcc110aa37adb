killed:
  script: |
    sh -c 'kill -9 $$'
  exit_code: 137
  errors: |
    job.sh: line 1:  5911 Killed                  sh -c 'kill -9 $$'
probe_then_error:
  script: |
    ls optional.cfg
    cat >run.py <<'END'
    raise ValueError('the mesh is not closed')
    END
    python3 run.py
  exit_code: 1
  errors: |
    ls: cannot access 'optional.cfg': No such file or directory
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        raise ValueError('the mesh is not closed')
    ValueError: the mesh is not closed
handled_traceback:
  script: |
    cat >run.py <<'END'
    import traceback
    try:
        import torch
    except ImportError:
        traceback.print_exc()
    1 / 0
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 3, in <module>
        import torch
    ModuleNotFoundError: No module named 'torch'
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 6, in <module>
        1 / 0
        ~~^~~
    ZeroDivisionError: division by zero
error_in_handler:
  script: |
    cat >run.py <<'END'
    try:
        open('cache.bin')
    except OSError:
        1 / 0
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 2, in <module>
        open('cache.bin')
    FileNotFoundError: [Errno 2] No such file or directory: 'cache.bin'

    During handling of the above exception, another exception occurred:

    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 4, in <module>
        1 / 0
        ~~^~~
    ZeroDivisionError: division by zero
probe_then_silent_exit:
  script: |
    ls optional.cfg
    exit 3
  exit_code: 3
  errors: |
    ls: cannot access 'optional.cfg': No such file or directory
probe_then_own_words:
  script: |
    nvidia-smi
    echo 'The solver did not converge' >&2
    exit 1
  exit_code: 1
  errors: |
    job.sh: line 1: nvidia-smi: command not found
    The solver did not converge
module_then_error:
  script: |
    . /etc/profile.d/modules.sh
    module load gromacs/2024
    cat >run.py <<'END'
    1 / 0
    END
    python3 run.py
  exit_code: 1
  errors: |
    ERROR: Unable to locate a modulefile for 'gromacs/2024'
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        1 / 0
        ~~^~~
    ZeroDivisionError: division by zero
python_syntax:
  script: |
    cat >run.py <<'END'
    x = = 1
    END
    python3 run.py
  exit_code: 1
  errors: |2
      File "/stage/alice/job/run.py", line 1
        x = = 1
            ^
    SyntaxError: invalid syntax
source_line_names_it:
  script: |
    cat >run.py <<'END'
    raise RuntimeError(str(len('MemoryError: Segmentation fault')))
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        raise RuntimeError(str(len('MemoryError: Segmentation fault')))
    RuntimeError: 31
warning:
  script: |
    cat >run.py <<'END'
    import warnings
    warnings.warn("No module named 'apex'")
    raise SystemExit(1)
    END
    python3 run.py
  exit_code: 1
  errors: |
    /stage/alice/job/run.py:2: UserWarning: No module named 'apex'
      warnings.warn("No module named 'apex'")
probe_then_killed:
  script: |
    ls optional.cfg
    sh -c 'kill -9 $$'
  exit_code: 137
  errors: |
    ls: cannot access 'optional.cfg': No such file or directory
    job.sh: line 2:  6038 Killed                  sh -c 'kill -9 $$'
