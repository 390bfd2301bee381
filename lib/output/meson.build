command_sources += files(
  'budget.c',
  'comparison_output.c',
  'history.c',
  'json_build.c',
  'json_stream.c',
  'output_file.c',
  'perfetto.c',
  'profile_text.c',
  'recover.c',
  'report_html.c',
  'report_json.c',
  'report_parts.c',
  'report_tables.c',
  'report_text.c',
  'run_json.c',
  'server.c',
  'status_json.c',
  'status_text.c',
)

command_sources += custom_target(
  input: ['page/embed.py', 'page/page.html', 'page/page.css', 'page/page.js', 'page/pictures.js'],
  output: 'page.c',
  command: [find_program('python3'), '@INPUT0@', '@OUTPUT@', '@INPUT1@', '@INPUT2@', '@INPUT3@', '@INPUT4@'],
)
