command_sources += files(
  'arrows.c',
  'call_end.c',
  'clock_fit.c',
  'clocks.c',
  'collector.c',
  'exchanges.c',
  'lanes.c',
  'open_spans.c',
  'tally.c',
  'timeline.c',
  'tracks.c',
  'traffic.c',
)
