python:
  script: |
    ulimit -v 200000
    cat >run.py <<'END'
    data = bytearray(10**9)
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        data = bytearray(10**9)
               ^^^^^^^^^^^^^^^^
    MemoryError
bad_alloc:
  script: |
    echo 'int main(){new char[1L<<30];}' >a.cc && g++ -w a.cc -o solver
    ulimit -v 200000
    ./solver
  exit_code: 134
  errors: |
    terminate called after throwing an instance of 'std::bad_alloc'
      what():  std::bad_alloc
    job.sh: line 3:  4317 Aborted                 ./solver
java:
  script: |
    echo 'class Big{public static void main(String[] a){long[] x=new long[50000000];}}' >Big.java
    javac Big.java && java -Xmx32m Big
  exit_code: 1
  errors: "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space\n\tat Big.main(Big.java:1)\n"
java_start:
  script: |
    ulimit -v 500000
    java -Xmx2g -version 2>&1 | cat >&2; exit 1
  exit_code: 1
  errors: |
    Error occurred during initialization of VM
    Could not reserve enough space for 2097152KB object heap
r:
  script: |
    ulimit -v 1500000
    OPENBLAS_NUM_THREADS=1 /opt/langs/bin/Rscript -e 'x <- numeric(1e9)'
  exit_code: 1
  errors: |
    Error: cannot allocate vector of size 7.5 Gb
    Execution halted
bash:
  script: |
    ulimit -v 30000
    x=$(head -c 90000000 /dev/zero | tr '\0' a)
  exit_code: 2
  errors: |
    job.sh: xrealloc: cannot allocate 26181632 bytes
coreutils:
  script: |
    ulimit -v 30000
    dd if=/dev/zero of=/dev/null bs=1G count=1
  exit_code: 1
  errors: |
    dd: memory exhausted by input buffer of size 1073741824 bytes (1.0 GiB)
mmap:
  script: |
    ulimit -v 200000
    cat >run.py <<'END'
    import mmap
    mmap.mmap(-1, 10**9)
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 2, in <module>
        mmap.mmap(-1, 10**9)
    OSError: [Errno 12] Cannot allocate memory
numpy:
  script: |
    ulimit -v 1000000
    OPENBLAS_NUM_THREADS=1 /opt/np/bin/python -c 'import numpy; numpy.ones(10**9)'
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "<string>", line 1, in <module>
      File "/opt/np/lib/python3.11/site-packages/numpy/_core/numeric.py", line 232, in ones
        a = empty(shape, dtype, order, device=device)
            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
    numpy._core._exceptions._ArrayMemoryError: Unable to allocate 7.45 GiB for an array with shape (1000000000,) and data type float64
fortran:
  script: |
    printf 'real,allocatable::a(:)\nallocate(a(900000000))\na=1\nend\n' >a.f90
    PATH=$PATH:/opt/langs/bin x86_64-conda-linux-gnu-gfortran a.f90 -o solver
    ulimit -v 200000
    ./solver
  exit_code: 1
  errors: "In file 'a.f90', around line 2: Error allocating 3600000000 bytes: Cannot allocate memory\n\nError termination. Backtrace:\n#0  0x558543968267 in ???\n#1  0x5585439682f7 in ???\n#2  0x7f30c791c249 in __libc_start_call_main\n\tat ../sysdeps/nptl/libc_start_call_main.h:58\n#3  0x7f30c791c304 in __libc_start_main_impl\n\tat ../csu/libc-start.c:360\n#4  0x5585439680c4 in ???\n#5  0xffffffffffffffff in ???\n"
slurm_cgroup:
  written: true
  exit_code: 137
  errors: |
    job.sh: line 3:  7915 Killed                  ./solver
    slurmstepd: error: Detected 1 oom_kill event in StepId=14.batch. Some of the step tasks have been OOM Killed.
slurm_cgroup_older:
  written: true
  exit_code: 137
  errors: |
    job.sh: line 3:  7915 Killed                  ./solver
    slurmstepd: error: Detected 1 oom-kill event(s) in StepId=14.batch. Some of your processes may have been killed by the cgroup out-of-memory handler.
pbs:
  written: true
  errors: |
    =>> PBS: job killed: mem 2203648kb exceeded limit 1048576kb
