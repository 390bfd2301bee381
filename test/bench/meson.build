bench_programs = [
  executable('measure', 'measure.c'),
  executable('pairs', 'pairs.c', dependencies: pfwtrace_dep),
  executable('generate', 'generate.c', dependencies: format_dep),
  executable('parse_only', 'parse_only.c', dependencies: json_c),
]

benchmarks = ['tracer', 'merge', 'scale']
if mpi.found()
  bench_programs += executable('self_send', 'self_send.c', c_args: mpi_program_args, dependencies: mpi)
  bench_programs += [preload_lib, mpi_layer_lib]
  benchmarks += 'mpi'
endif

foreach name : benchmarks
  benchmark(
    name,
    python,
    args: ['-B', files('bench_@0@.py'.format(name)), meson.project_build_root()],
    depends: bench_programs + [pfwtrace_exe],
    timeout: 1200,
  )
endforeach
