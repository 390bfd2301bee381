install_headers(
  'pfwtrace/trace.h',
  'pfwtrace/trace_disabled.h',
  'pfwtrace/trace_inline.h',
  'pfwtrace/trace_profile.h',
  subdir: 'pfwtrace',
)

pkgconfig = import('pkgconfig')

# Outside /usr, the flags carry the library's place, so that a program starts with no more set-up.
link_flags = ['-L${libdir}']
if get_option('prefix') != '/usr'
  link_flags += '-Wl,-rpath,${libdir}'
endif

include_subdirs = ['.'] + (has_fortran ? [fortran_subdir] : [])

pkgconfig.generate(
  name: 'pfwtrace',
  subdirs: include_subdirs,
  description: 'Trace your own spans; needs no MPI',
  libraries: link_flags + ['-lpfwtrace'],
)

# A Fortran program names none of the layer's symbols, so --as-needed would drop it.
if mpi.found()
  pkgconfig.generate(
    name: 'pfwtrace-mpi',
    subdirs: include_subdirs,
    description: 'Trace an MPI program',
    libraries: link_flags + [
      '-Wl,--push-state,--no-as-needed',
      '-lpfwtrace-mpi',
      '-Wl,--pop-state',
      '-lpfwtrace',
    ],
  )
endif
