cat:
  script: |
    cat input.dat
  exit_code: 1
  errors: |
    cat: input.dat: No such file or directory
  name: input.dat
cp:
  script: |
    cp input.dat copy
  exit_code: 1
  errors: |
    cp: cannot stat 'input.dat': No such file or directory
  name: input.dat
redirect:
  script: |
    sort <input.dat
  exit_code: 1
  errors: |
    job.sh: line 1: input.dat: No such file or directory
  name: input.dat
python:
  script: |
    cat >run.py <<'END'
    open('input.dat')
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        open('input.dat')
    FileNotFoundError: [Errno 2] No such file or directory: 'input.dat'
  name: input.dat
python_script:
  script: |
    python3 input.dat
  exit_code: 2
  errors: |
    python3: can't open file '/stage/alice/job/input.dat': [Errno 2] No such file or directory
  name: /stage/alice/job/input.dat
r:
  script: |
    /opt/langs/bin/Rscript -e 'read.csv("input.dat")'
  exit_code: 1
  errors: |
    Error in file(file, "rt") : cannot open the connection
    Calls: read.csv -> read.table -> file
    In addition: Warning message:
    In file(file, "rt") :
      cannot open file 'input.dat': No such file or directory
    Execution halted
  name: input.dat
java:
  script: |
    echo 'class In{public static void main(String[] a)throws Exception{new java.io.FileReader("input.dat");}}' >In.java
    javac In.java && java In
  exit_code: 1
  errors: "Exception in thread \"main\" java.io.FileNotFoundException: input.dat (No such file or directory)\n\tat java.base/java.io.FileInputStream.open0(Native Method)\n\tat java.base/java.io.FileInputStream.open(FileInputStream.java:216)\n\tat java.base/java.io.FileInputStream.<init>(FileInputStream.java:157)\n\tat java.base/java.io.FileInputStream.<init>(FileInputStream.java:111)\n\tat java.base/java.io.FileReader.<init>(FileReader.java:60)\n\tat In.main(In.java:1)\n"
  name: input.dat
fortran:
  script: |
    printf 'open(9,file="input.dat",status="old")\nend\n' >a.f90
    PATH=$PATH:/opt/langs/bin x86_64-conda-linux-gnu-gfortran a.f90 -o solver
    ./solver
  exit_code: 2
  errors: "At line 1 of file a.f90 (unit = 9)\nFortran runtime error: Cannot open file 'input.dat': No such file or directory\n\nError termination. Backtrace:\n#0  0x7fe0d28e9ecb in already_open\n\tat ../../../libgfortran/io/open.c:742\n#1  0x5653c82021d7 in ???\n#2  0x5653c8202213 in ???\n#3  0x7fe0d2445249 in __libc_start_call_main\n\tat ../sysdeps/nptl/libc_start_call_main.h:58\n#4  0x7fe0d2445304 in __libc_start_main_impl\n\tat ../csu/libc-start.c:360\n#5  0x5653c8202094 in ???\n#6  0xffffffffffffffff in ???\n"
  name: input.dat
program:
  script: |
    ./solver
  exit_code: 127
  errors: |
    job.sh: line 1: ./solver: No such file or directory
  name: ./solver
spaces:
  script: |
    cat 'my input.dat'
  exit_code: 1
  errors: |
    cat: 'my input.dat': No such file or directory
  name: my input.dat
pt_BR:
  script: |
    cat input.dat
  locale: pt_BR
  exit_code: 1
  errors: |
    cat: input.dat: Arquivo ou diretório inexistente
  name: input.dat
cp_pt_BR:
  script: |
    cp input.dat copy
  locale: pt_BR
  exit_code: 1
  errors: |
    cp: não foi possível obter estado de 'input.dat': Arquivo ou diretório inexistente
  name: input.dat
es_ES:
  script: |
    cat input.dat
  locale: es_ES
  exit_code: 1
  errors: |
    cat: input.dat: No existe el fichero o el directorio
  name: input.dat
cp_es_ES:
  script: |
    cp input.dat copy
  locale: es_ES
  exit_code: 1
  errors: |
    cp: no se puede efectuar `stat' sobre 'input.dat': No existe el fichero o el directorio
  name: input.dat
fr_FR:
  script: |
    cat input.dat
  locale: fr_FR
  exit_code: 1
  errors: |
    cat: input.dat: Aucun fichier ou dossier de ce type
  name: input.dat
cp_fr_FR:
  script: |
    cp input.dat copy
  locale: fr_FR
  exit_code: 1
  errors: |
    cp: impossible d'évaluer 'input.dat': Aucun fichier ou dossier de ce type
  name: input.dat
after_a_missing_command:
  script: |
    gmx_mpi mdrun
    cp result.gro ..
  exit_code: 1
  errors: |
    job.sh: line 1: gmx_mpi: command not found
    cp: cannot stat 'result.gro': No such file or directory
  name: result.gro
