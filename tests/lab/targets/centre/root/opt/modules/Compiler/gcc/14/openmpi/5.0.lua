family("mpi")
prepend_path("MODULEPATH", "/opt/modules/MPI/gcc/14/openmpi/5.0")
