#include "commands.h"

#include "format/values.h"
#include "output/perfetto.h"

#include <getopt.h>
#include <signal.h>
#include <sys/stat.h>

#define DEFAULT_MEMORY_BYTES (32u << 20)
#define SMALLEST_MEMORY_BYTES (64u << 10)

static const char help[] =
    "Usage: pfwtrace merge [OPTION...] [PATH...]\n"
    "Joins the files of a run into one timeline for Perfetto. A PATH is a trace file, or a\n"
    "directory whose .pfw files, hidden or not, are taken. The default is the current directory.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE   Where to write (default trace.json); - is standard output\n"
    "      --run RUN       Which run to take: its id, its number (1 is the newest), or all\n"
    "      --strict        Fail, and write nothing, after any warning about the input\n"
    "      --memory SIZE   Memory for sorting (default 32M); the rest goes to temporary files\n"
    "      --temp-dir DIR  Where those go (default $TMPDIR, else /tmp)\n"
    "  -h, --help          Show this help\n"
    "\n"
    "Examples:\n"
    "  pfwtrace merge                       # the newest run here, into trace.json\n"
    "  pfwtrace merge logs -o solver.json   # the newest run in logs/\n"
    "  pfwtrace merge --run 2               # the run before it\n"
    "  pfwtrace merge node1/ node2/         # a run spread over directories\n";

struct options {
    char **paths;
    size_t path_count;
    const char *output;
    const char *run;
    bool strict;
    bool help;
    struct pfw_sort_limits limits;
};

enum {
    OPTION_RUN = 256,
    OPTION_STRICT,
    OPTION_MEMORY,
    OPTION_TEMP_DIR,
};

static int parse_options(int argc, char **argv, struct options *options)
{
    static const struct option long_options[] = {
        {"output", required_argument, NULL, 'o'},
        {"run", required_argument, NULL, OPTION_RUN},
        {"strict", no_argument, NULL, OPTION_STRICT},
        {"memory", required_argument, NULL, OPTION_MEMORY},
        {"temp-dir", required_argument, NULL, OPTION_TEMP_DIR},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    uint64_t bytes;

    for (int option; (option = getopt_long(argc, argv, ":o:h", long_options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            if (!*optarg)
                return pfw_usage_error(argv[0], "-o needs a file name");
            options->output = optarg;
            break;
        case OPTION_RUN:
            options->run = optarg;
            break;
        case OPTION_STRICT:
            options->strict = true;
            break;
        case OPTION_MEMORY:
            if (!pfw_parse_size(optarg, &bytes) || bytes < SMALLEST_MEMORY_BYTES)
                return pfw_usage_error(argv[0], "--memory takes 64K or more, not \"%s\"", optarg);
            options->limits.memory_bytes = (size_t)bytes;
            break;
        case OPTION_TEMP_DIR:
            options->limits.temp_dir = optarg;
            break;
        case 'h':
            options->help = true;
            break;
        default:
            return pfw_option_error(option, argv);
        }
    }
    options->paths = argv + optind;
    options->path_count = (size_t)(argc - optind);
    return PFW_EXIT_DONE;
}

static bool output_is_allowed(const char *output, const struct pfw_input *input)
{
    const char *extension = strrchr(output, '.');
    struct stat status;

    if (extension && strcmp(extension, ".gz") == 0)
        return pfw_error("cannot compress %s; use `pfwtrace merge -o - | gzip`", output);
    if (strcmp(output, "-") == 0 || stat(output, &status) != 0)
        return true;
    for (size_t i = 0; i < input->found.count; i++)
        if (input->found.items[i].device == status.st_dev &&
            input->found.items[i].inode == status.st_ino)
            return pfw_error("%s is one of the input files; choose another output", output);
    return true;
}

static bool input_is_acceptable(const struct options *options, const struct pfw_timeline *timeline)
{
    if (timeline->item_count == 0)
        pfw_warning("the run recorded no spans, instants or counters, so the timeline is empty");
    return pfw_passes_strict(options->strict);
}

static void say_what_was_merged(const struct pfw_timeline *timeline,
                                const struct pfw_output_file *file)
{
    uint64_t ranks = pfw_rank_set_count(&timeline->input->ranks);
    uint64_t spans = timeline->tally.of[PFW_COUNT_SPANS];
    uint64_t arrows = timeline->tally.of[PFW_COUNT_ARROWS];
    uint64_t others = timeline->item_count - spans - 2 * arrows;

    pfw_note("merged %s (%s%s%s%s%s over %s) into %s, %s; open it at https://ui.perfetto.dev",
             ranks ? pfw_phrase_count(ranks, "rank").text
                   : pfw_phrase_count(timeline->input->chosen.count, "file").text,
             pfw_phrase_count(spans, "span").text,
             !arrows  ? ""
             : others ? ", "
                      : " and ",
             arrows ? pfw_phrase_count(arrows, "arrow").text : "", others ? " and " : "",
             others ? pfw_phrase_count(others, "other event").text : "",
             pfw_phrase_duration(timeline->last_ns - timeline->first_ns).text, file->name,
             pfw_phrase_bytes(file->size_bytes).text);
}

static bool merge(const struct options *options, const struct pfw_input *input)
{
    struct pfw_output_file file;
    struct pfw_timeline timeline;

    /* The output first: it is better to fail before an hour of reading than after. */
    if (!output_is_allowed(options->output, input) || !pfw_output_open(options->output, &file))
        return false;

    bool ok = pfw_timeline_build(input, &options->limits, &timeline) &&
              input_is_acceptable(options, &timeline) && pfw_perfetto_write(&timeline, &file);
    ok = pfw_output_close(&file, ok);
    if (ok)
        say_what_was_merged(&timeline, &file);
    pfw_timeline_free(&timeline);
    return ok;
}

int pfw_command_merge(int argc, char **argv)
{
    const char *temp_dir = getenv("TMPDIR");
    struct options options = {
        .output = "trace.json",
        .limits = {DEFAULT_MEMORY_BYTES, temp_dir && *temp_dir ? temp_dir : "/tmp"},
    };
    struct pfw_input input;

    int status = parse_options(argc, argv, &options);
    if (status != PFW_EXIT_DONE || options.help)
        return status != PFW_EXIT_DONE ? status : pfw_print(help);

    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error like any other */
    bool ok = pfw_input_select(options.paths, options.path_count, options.run, &input) &&
              merge(&options, &input);
    pfw_input_free(&input);
    return ok ? PFW_EXIT_DONE : PFW_EXIT_FAILED;
}
