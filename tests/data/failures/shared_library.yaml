loader:
  script: |
    echo 'int f(){}' >f.c && gcc -shared f.c -o libsolve.so
    echo 'main(){f();}' >a.c && gcc -w a.c -L. -lsolve -o solver
    ./solver
  exit_code: 127
  errors: |
    ./solver: error while loading shared libraries: libsolve.so: cannot open shared object file: No such file or directory
  name: libsolve.so
