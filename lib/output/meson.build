command_sources += files('output_file.c', 'perfetto.c', 'run_json.c')
