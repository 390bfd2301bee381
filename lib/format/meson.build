format_lib = static_library(
  'pfw-format',
  files(
    'args.c',
    'block.c',
    'calls.c',
    'heartbeat.c',
    'json_put.c',
    'kernel.c',
    'lines.c',
    'phrase.c',
    'profile_table.c',
    'rank_file.c',
    'settings.c',
    'text.c',
    'values.c',
  ),
  include_directories: internal_includes,
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

format_dep = declare_dependency(
  link_with: format_lib,
  include_directories: internal_includes,
  dependencies: libm,
)
