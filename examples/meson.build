examples = []
if mpi.found()
  examples += executable('stencil', 'stencil.c', dependencies: [pfwtrace_mpi_dep, libm])
endif
