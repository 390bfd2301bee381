#include "commands.h"

#include <stdio.h>

static const char help[] =
    "Usage: pfwtrace COMMAND [OPTION...]\n"
    "Works with the traces of MPI programs: one .trace-<rank>-of-<size>.pfw file a rank.\n"
    "\n"
    "Commands:\n"
    "  run PROGRAM [ARG...]       Run a program with its MPI calls traced\n"
    "  merge [PATH...] [-o FILE]  Join a run's files into one timeline for Perfetto\n"
    "  view [PATH...]             Open the timeline in Perfetto\n"
    "  report [PATH...]           Say where the time went, and who waited for whom\n"
    "  compare BEFORE AFTER       Say what changed between two runs\n"
    "  status [PATH...]           Say what each rank is in, and who holds up the others\n"
    "  recover [PATH...]          Fold dead processes' journals into their rank files\n"
    "\n"
    "Options:\n"
    "  -h, --help     Show this help; after a command, show that command's\n"
    "  -V, --version  Show the version\n"
    "\n"
    "Example:\n"
    "  mpirun -n 4 pfwtrace run ./app\n"
    "  pfwtrace report\n"
    "  pfwtrace merge    # then open trace.json at https://ui.perfetto.dev\n"
    "\n"
    "`man pfwtrace` lists the PFWTRACE_ settings.\n";

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", pfw_command_run},         {"merge", pfw_command_merge},
    {"view", pfw_command_view},       {"report", pfw_command_report},
    {"compare", pfw_command_compare}, {"status", pfw_command_status},
    {"recover", pfw_command_recover},
};

static bool is_either(const char *word, const char *short_form, const char *long_form)
{
    return strcmp(word, short_form) == 0 || strcmp(word, long_form) == 0;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs(help, stderr);
        return PFW_EXIT_USAGE;
    }
    if (is_either(argv[1], "-h", "--help") || strcmp(argv[1], "help") == 0)
        return pfw_print(help);
    if (is_either(argv[1], "-V", "--version"))
        return pfw_print("pfwtrace " PFW_VERSION "\n");

    for (size_t i = 0; i < PFW_COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    return pfw_usage_error("", "there is no %s %s", argv[1][0] == '-' ? "option" : "command",
                           argv[1]);
}
