command_sources += files(
  'decimal.c',
  'discover.c',
  'event.c',
  'fallback.c',
  'input.c',
  'json_scan.c',
  'line_input.c',
  'reader.c',
  'runs.c',
  'scanner.c',
  'source.c',
)
