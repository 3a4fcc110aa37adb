library:
  script: |
    /opt/langs/bin/Rscript -e 'library(ggplot2)'
  exit_code: 1
  errors: |
    Error in library(ggplot2) : there is no package called ‘ggplot2’
    Execution halted
  name: ggplot2
