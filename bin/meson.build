pfwtrace_exe = executable(
  'pfwtrace',
  files('main.c', 'merge.c', 'usage.c'),
  dependencies: command_dep,
  install: true,
)

install_man(
  configure_file(
    input: 'pfwtrace.1.in',
    output: 'pfwtrace.1',
    configuration: {'VERSION': meson.project_version()},
  ),
)

install_data(
  'pfwtrace.bash',
  rename: 'pfwtrace',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
