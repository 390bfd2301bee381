tracer_map = meson.current_source_dir() / 'exports.map'

# Shared only: a static copy in the program would be a second tracer beside the MPI layer's.
tracer_lib = shared_library(
  'pfwtrace',
  files(
    'calls.c',
    'claim.c',
    'clock.c',
    'control.c',
    'drain.c',
    'environment.c',
    'events.c',
    'files.c',
    'flusher.c',
    'guard.c',
    'journal.c',
    'launcher.c',
    'layer.c',
    'logdir.c',
    'names.c',
    'packing.c',
    'process.c',
    'record.c',
    'signals.c',
    'space.c',
    'spans.c',
    'thread.c',
    'trace_file.c',
    'warn.c',
    'writer.c',
  ),
  c_args: guest_c_args + ['-DPFWTRACE_NO_INLINE'],
  link_args: guest_link_args + ['-Wl,--version-script=' + tracer_map],
  link_depends: tracer_map,
  dependencies: [gzip_dep, threads],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: abi_version,
  install: true,
)

pfwtrace_dep = declare_dependency(link_with: tracer_lib, include_directories: public_includes)
