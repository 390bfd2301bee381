command_sources += files('components.c', 'hang.c', 'job_state.c', 'wait_graph.c')
