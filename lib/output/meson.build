command_sources += files(
  'json_build.c',
  'output_file.c',
  'perfetto.c',
  'recover.c',
  'run_json.c',
  'status_json.c',
  'status_text.c',
)
