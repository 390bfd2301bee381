tracer_map = meson.current_source_dir() / 'exports.map'

# Only its headers: it is loaded when an instrumented function is first called.
libdw = dependency('libdw', required: get_option('libdw'), include_type: 'system')

# Shared only: a static copy in the program would be a second tracer beside the MPI layer's.
tracer_lib = shared_library(
  'pfwtrace',
  files(
    'calls.c',
    'claim.c',
    'clock.c',
    'constants.c',
    'control.c',
    'cpu_meter.c',
    'debug_info.c',
    'drain.c',
    'environment.c',
    'events.c',
    'files.c',
    'flusher.c',
    'functions.c',
    'gate.c',
    'guard.c',
    'journal.c',
    'launcher.c',
    'layer.c',
    'logdir.c',
    'names.c',
    'packing.c',
    'pages.c',
    'process.c',
    'record.c',
    'sampler.c',
    'signals.c',
    'space.c',
    'spans.c',
    'summary/counters.c',
    'summary/job_log.c',
    'summary/nesting.c',
    'summary/prompt.c',
    'summary/regions.c',
    'summary/summary.c',
    'summary/tables.c',
    'symbols.c',
    'thread.c',
    'trace_file.c',
    'triggers.c',
    'warn.c',
    'writer.c',
  ),
  fortran_entry_sources,
  c_args: guest_c_args + ['-DPFWTRACE_NO_INLINE', '-DPFW_HAS_LIBDW=@0@'.format(libdw.found().to_int())],
  # Its own calls of trace_* must not reach a function of that name in the program.
  link_args: guest_link_args + ['-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + tracer_map],
  link_depends: tracer_map,
  dependencies: [gzip_dep, libdw.partial_dependency(compile_args: true, includes: true), threads],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: abi_version,
  install: true,
)

pfwtrace_dep = declare_dependency(link_with: tracer_lib, include_directories: public_includes)
