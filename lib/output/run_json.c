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

static void add_error(struct json_object *object, int64_t error_ns)
{
    if (error_ns == PFW_UNKNOWN_ERROR)
        json_object_object_add(object, "error_ns", NULL);
    else
        add(object, "error_ns", json_object_new_int64(error_ns));
}

static struct json_object *clocks_json(const struct pfw_clocks *clocks)
{
    struct json_object *all = pfw_checked(json_object_new_object());
    struct json_object *hosts = pfw_checked(json_object_new_array());

    for (size_t i = 0; i < clocks->hosts.count; i++) {
        const struct pfw_host *host = &clocks->hosts.items[i];
        struct json_object *one = pfw_checked(json_object_new_object());

        add(one, "host", json_object_new_string(host->name));
        add(one, "offset_ns", json_object_new_int64(host->offset_ns));
        add(one, "drift_ppm", json_object_new_double(host->drift * 1e6));
        add_error(one, host->error_ns);
        json_object_array_add(hosts, one);
    }
    add(all, "corrected", json_object_new_boolean(clocks->corrects));
    add_error(all, pfw_clocks_error_ns(clocks));
    add(all, "hosts", hosts);
    return all;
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
    add(run, "clocks", clocks_json(&timeline->traffic.clocks));

    add(counts, "files", json_object_new_uint64(input->chosen.count));
    add(counts, "files_passed_over", json_object_new_uint64(input->files_passed_over));
    for (enum pfw_count kind = 0; kind < PFW_COUNT_KINDS; kind++)
        add(counts, pfw_count_key(kind), json_object_new_uint64(timeline->tally.of[kind]));
    add(run, "counts", counts);
    return run;
}
