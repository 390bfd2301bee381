#include "target.h"

#include "output/budget.h"
#include "output/perfetto.h"
#include "output/status.h"

#include <json.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_RANKS_SHOWN 1000

static char directory[] = "/tmp/pfwtrace-fuzz-XXXXXX";

char *scratch_path(const char *name)
{
    static bool made;

    if (!made && !mkdtemp(directory))
        abort();
    made = true;
    return pfw_format("%s/%s", directory, name);
}

static void require_json(int fd)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    struct json_tokener *tokener = json_tokener_new_ex(2 * PFW_DEEPEST_JSON);

    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    struct json_object *document = json_tokener_parse_ex(tokener, text, (int)size);
    if (!document)
        abort();
    json_object_put(document);
    json_tokener_free(tokener);
    munmap(text, size);
}

static void merge(const struct pfw_input *input, unsigned variation)
{
    struct pfw_timeline_options options = {{1 << 20, directory}, PFW_NO_FILTER, true};
    struct pfw_timeline timeline;
    struct pfw_output_file file;
    int fd = memfd_create("merged", 0);

    if (variation & 1)
        options.filter = (struct pfw_filter){.exclude = "a*", .from_ns = 2000, .to_ns = 9000000};
    pfw_output_adopt(dup(fd), "memory", &file);
    bool ok = pfw_timeline_build(input, &options, &timeline) &&
              (!(variation & 2) || pfw_fit_into(&timeline, 2000)) &&
              pfw_perfetto_write(&timeline, &file);
    if (pfw_output_close(&file, ok))
        require_json(fd);
    pfw_timeline_free(&timeline);
    close(fd);
}

static void show_status(const struct pfw_input *input)
{
    struct pfw_job_state job;
    struct pfw_diagnosis diagnosis;
    struct pfw_buffer text = {0};

    if (pfw_job_state_read(input, 0, &job)) {
        pfw_diagnose(&job, &diagnosis);
        pfw_status_text(&job, &diagnosis, 0, &text);
        pfw_status_json(&job, &diagnosis, &text);
        pfw_diagnosis_free(&diagnosis);
    }
    pfw_buffer_free(&text);
    pfw_job_state_free(&job);
}

void read_in_every_way(char *path, unsigned variation)
{
    struct pfw_input input;

    if (pfw_input_select(&path, 1, "all", &input)) {
        merge(&input, variation);
        if (input.size <= MOST_RANKS_SHOWN)
            show_status(&input);
    }
    pfw_input_free(&input);
}
