#include "output/run_json.h"

#include <json.h>

#define SCHEMA 1

static void add(struct json_object *object, const char *key, struct json_object *value)
{
    json_object_object_add(object, key, pfw_checked(value));
}

static void add_ranks(struct json_object *object, const char *key, const struct pfw_rank_set *ranks)
{
    char *list = pfw_rank_set_list(ranks);
    add(object, key, json_object_new_string(list));
    free(list);
}

struct json_object *pfw_run_json(const struct pfw_timeline *timeline)
{
    const struct pfw_input *input = timeline->input;
    struct json_object *run = pfw_checked(json_object_new_object());
    struct json_object *counts = pfw_checked(json_object_new_object());

    add(run, "schema", json_object_new_int(SCHEMA));
    add(run, "pfwtrace", json_object_new_string(PFW_VERSION));
    add(run, "time_origin_ns", json_object_new_int64(timeline->first_ns));
    add(run, "run", json_object_new_string(input->run_id));
    add(run, "size", json_object_new_int(input->size));
    add_ranks(run, "ranks", &input->ranks);
    add_ranks(run, "missing_ranks", &input->missing_ranks);
    add_ranks(run, "unended_ranks", &timeline->tally.unended_ranks);

    add(counts, "files", json_object_new_uint64(input->chosen.count));
    add(counts, "files_passed_over", json_object_new_uint64(input->files_passed_over));
    for (enum pfw_count kind = 0; kind < PFW_COUNT_KINDS; kind++)
        add(counts, pfw_count_key(kind), json_object_new_uint64(timeline->tally.of[kind]));
    add(run, "counts", counts);
    return run;
}
