family("compiler")
prepend_path("MODULEPATH", "/opt/modules/Compiler/gcc/14")
