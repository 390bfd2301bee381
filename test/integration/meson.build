subdir('programs')

mpirun = ''
if mpi.found()
  # Debian installs each MPI's launcher under a name of its own.
  launcher = get_option('mpi_pkg') == 'mpich' ? 'mpirun.mpich' : 'mpirun'
  mpirun = find_program(launcher, 'mpirun').full_path()
endif

test_environment = {
  'PFW_TEST_BUILD': meson.project_build_root(),
  'PFW_TEST_MPIRUN': mpirun,
  'PFW_TEST_PYTHON': has_python_module ? module_python.full_path() : '',
  'PFW_TEST_FORTRAN': has_fortran ? ' '.join(fc.cmd_array()) : '',
  'PFW_TEST_LIBDW': libdw.found() ? 'yes' : '',
  'PFW_TEST_SANITIZER': get_option('b_sanitize'),
}

suites = {
  'tracer': ['api', 'compress', 'dying', 'no_harm', 'rank_files', 'settings', 'threads'],
  'mpi': ['mpi_clocks', 'mpi_groups', 'mpi_life_cycle', 'mpi_messages', 'status'],
  'bindings': ['mpi_bindings', 'run'],
  'inside': ['summaries', 'triggers'],
  'raw': ['raw'],
  'languages': ['fortran', 'functions', 'python'],
  'applications': ['applications'],
  'command': ['command_line', 'dialects', 'filters', 'journals', 'merge', 'merge_files', 'view'],
  'report': ['compare', 'report', 'waits'],
  'page': ['page'],
  'team': ['team'],
  'torture': ['torture'],
  'install': ['install'],
  'shared': ['corpus', 'perfetto'],
}

foreach suite, modules : suites
  foreach module : modules
    test(
      module,
      python,
      args: [
        '-B',
        '-m', 'pytest',
        '-p', 'no:cacheprovider',
        '-q', '-rs', '--tb=short',
        '--basetemp', meson.current_build_dir() / 'scratch-' + module,
        files('test_@0@.py'.format(module)),
      ],
      env: test_environment,
      depends: test_programs + examples + [pfwtrace_exe],
      suite: suite,
      timeout: 600,
    )
  endforeach
endforeach
