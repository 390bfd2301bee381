command_sources += files(
  'collector.c',
  'lanes.c',
  'open_spans.c',
  'tally.c',
  'timeline.c',
  'tracks.c',
)
