openpbs:
  written: true
  reason: JOB_EXEC_KILL_NCPUS_SUM
  errors: ''
