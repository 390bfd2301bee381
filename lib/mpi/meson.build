mpi_map = meson.current_source_dir() / 'exports.map'

mpi_layer_lib = shared_library(
  'pfwtrace-mpi',
  files('lifecycle.c'),
  c_args: guest_c_args,
  link_args: guest_link_args + ['-Wl,--version-script=' + mpi_map],
  link_depends: mpi_map,
  link_with: tracer_lib,
  include_directories: internal_includes,
  dependencies: [mpi, libdl],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: abi_version,
  install: true,
  install_rpath: '$ORIGIN',
)

pfwtrace_mpi_dep = declare_dependency(
  link_with: mpi_layer_lib,
  dependencies: [pfwtrace_dep, mpi],
)
