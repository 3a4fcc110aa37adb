h_vmem:
  script: |
    qsub -l h_vmem=120M,h_rt=300 <<'END'
    for i in 1 2 3 4; do /usr/bin/python3 -c "import time; x = bytearray(60 * 10**6); time.sleep(60)" & done; wait
    END
  reason: 'failed 37 : qmaster enforced h_rt, h_cpu, or h_vmem limit, exit_status 137 (Killed)'
  errors: ''
