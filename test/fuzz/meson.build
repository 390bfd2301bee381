# Without -Dfuzz they are only compiled, which keeps them in step with the code.
foreach name : ['fuzz_reader', 'fuzz_journal']
  build_target(
    name,
    [name + '.c', 'target.c'],
    target_type: get_option('fuzz') ? 'executable' : 'static_library',
    link_args: get_option('fuzz') ? ['-fsanitize=fuzzer'] : [],
    dependencies: command_dep,
  )
endforeach
