# These two libraries run inside other people's programs. They cannot be unloaded, because thread
# destructors and fork handlers point into them, and they bind at load, not inside a signal handler.
guest_c_args = cc.get_supported_arguments('-fno-plt')
guest_link_args = ['-Wl,-z,nodelete', '-Wl,-z,now']
whole_program = cc.get_id() == 'gcc' and get_option('optimization') == '3' ? ['b_lto=true'] : []

subdir('format')
subdir('gzip')
subdir('fortran')
subdir('tracer')
subdir('python')
if mpi.found()
  subdir('mpi')
endif

subdir('base')
subdir('sort')
subdir('team')
subdir('reader')
subdir('timeline')
subdir('analysis')
subdir('output')

command_dep = declare_dependency(
  link_with: static_library('pfw-command', command_sources, dependencies: [gzip_dep, json_c]),
  dependencies: [gzip_dep, json_c, libdl, threads],
)
