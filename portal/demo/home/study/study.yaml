steps:
  prepare: {script: prepare.py}
  train: {script: train.py, after: prepare, sweep: rates.csv, memory: 200M, time: 10m}
  summary: {script: summary.py, after: train}
