examples = []
if mpi.found()
  examples += executable('stencil', 'stencil.c', dependencies: [pfwtrace_mpi_dep, libm])
  examples += executable('hang', 'hang.c', dependencies: pfwtrace_mpi_dep)
endif
