instrumented = ['-g', '-finstrument-functions']

examples = [
  executable('busy_step', 'busy_step.c', dependencies: pfwtrace_dep),
  executable('queue', 'queue.c', dependencies: pfwtrace_dep),
  executable('sort', 'sort.c', c_args: instrumented, dependencies: pfwtrace_dep),
]
if mpi.found()
  examples += executable('stencil', 'stencil.c', dependencies: [pfwtrace_mpi_dep, libm])
  examples += executable('hang', 'hang.c', dependencies: pfwtrace_mpi_dep)
endif
if has_fortran
  examples += executable('heat', 'heat.f90', dependencies: [pfwtrace_dep, fortran_module_dep])
endif
