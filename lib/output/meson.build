command_sources += files(
  'budget.c',
  'json_build.c',
  'output_file.c',
  'perfetto.c',
  'recover.c',
  'run_json.c',
  'server.c',
  'status_json.c',
  'status_text.c',
)
