#include "analysis/critical_path.h"

#include "timeline/item_text.h"

#include <stdio.h>

void pfw_path_init(const struct pfw_sort_limits *limits, struct pfw_path *path)
{
    *path = (struct pfw_path){0};
    pfw_sorter_init(limits, &path->waits);
}

void pfw_path_add(struct pfw_path *path, struct pfw_wait wait)
{
    wait.entry.key[0] = -wait.end_ns;
    wait.entry.key[1] = wait.entry.tag;
    wait.entry.key[2] = wait.start_ns;
    pfw_sorter_add(&path->waits, &wait.entry);
}

void pfw_path_start(struct pfw_path *path, const struct pfw_waits *waits)
{
    const struct pfw_timeline *timeline = waits->timeline;
    const struct pfw_clocks *clocks = &timeline->traffic.clocks;
    int64_t latest_ns = INT64_MIN;

    pfw_find_extent(&timeline->tracks, clocks, &path->first_ns, &path->time_ns);
    for (size_t i = 0; i < timeline->tracks.processes.count; i++) {
        if (waits->last_calls[i].end_ns == INT64_MIN)
            continue;
        int64_t last_ns =
            pfw_clocks_correct(clocks, i, timeline->tracks.processes.items[i].last_ns);
        if (last_ns > latest_ns) {
            latest_ns = last_ns;
            path->track = waits->last_calls[i].track;
        }
    }
    if (latest_ns == INT64_MIN)
        path->time_ns = path->first_ns;
    pfw_sorter_finish(&path->waits);
    path->next = (const struct pfw_wait *)pfw_sorter_next(&path->waits);
}

/* Each wait is used once, so that waits which end together cannot send the path round in circles.
 */
static bool take_latest_wait(struct pfw_path *path, struct pfw_wait *wait)
{
    for (;;) {
        for (size_t i = 0; i < path->tied.count; i++) {
            if (path->tied.items[i].entry.tag != path->track)
                continue;
            *wait = path->tied.items[i];
            path->tied.items[i].entry.tag = UINT32_MAX;
            return true;
        }
        if (!path->next)
            return false;

        int64_t end_ns = path->next->end_ns;
        for (path->tied.count = 0; path->next && path->next->end_ns == end_ns;
             path->next = (const struct pfw_wait *)pfw_sorter_next(&path->waits))
            *PFW_PUSH(path->tied) = *path->next;
    }
}

bool pfw_path_next(struct pfw_path *path, struct pfw_path_segment *segment)
{
    struct pfw_wait wait;

    while (path->time_ns > path->first_ns) {
        *segment = (struct pfw_path_segment){path->track, path->first_ns, path->time_ns};
        if (take_latest_wait(path, &wait)) {
            segment->start_ns = pfw_most(pfw_least(wait.end_ns, path->time_ns), path->first_ns);
            path->track = wait.cause;
        }
        path->time_ns = segment->start_ns;
        if (segment->end_ns > segment->start_ns)
            return true;
    }
    return false;
}

bool pfw_path_free(struct pfw_path *path)
{
    bool ok = !path->waits.spill.failed;

    pfw_sorter_free(&path->waits);
    free(path->tied.items);
    return ok;
}

/* It is on the first host, whose clock is never corrected. */
static uint32_t add_track(struct pfw_timeline *timeline)
{
    struct pfw_tracks *tracks = &timeline->tracks;
    const struct pfw_source *source = tracks->processes.items[0].source;
    size_t process = pfw_tracks_add_process(tracks, source, PFW_NO_RANK, -1);
    uint32_t track = pfw_tracks_add_thread(tracks, process, source, -1);

    pfw_clocks_add_process(&timeline->traffic.clocks, source);
    tracks->processes.items[process].is_derived = true;
    tracks->processes.items[process].name = pfw_format(PFW_PATH_PROCESS);
    tracks->all.items[track].name = pfw_format(PFW_PATH_PROCESS);
    return track;
}

static void add_span(const struct pfw_tracks *tracks, const struct pfw_path_segment *segment,
                     uint32_t track, struct pfw_sorter *items)
{
    const struct pfw_process *process = pfw_process_of(tracks, segment->track);
    char name[32];

    snprintf(name, sizeof name, "%srank %d", process->rank == PFW_NO_RANK ? "spawned " : "",
             process->source->rank);
    struct pfw_event event = {.name = pfw_text_of(name), .cat = PFW_TEXT("critical_path")};
    struct pfw_item *item = pfw_sorter_room(items, pfw_item_size_for(&event));

    pfw_item_fill(item, &event, PFW_ITEM_SPAN, track, 0);
    pfw_item_set_times(item, segment->start_ns, segment->end_ns);
    pfw_sorter_commit(items);
}

bool pfw_path_add_track(struct pfw_timeline *timeline, struct pfw_sorter *items)
{
    struct pfw_waits waits;
    struct pfw_path path;

    pfw_waits_init(timeline, &waits);
    pfw_path_init(&timeline->options.limits, &path);
    while (pfw_exchanges_next(&timeline->traffic.exchanges))
        pfw_waits_take_exchange(&waits, NULL);
    pfw_waits_finish(&waits);
    for (struct pfw_wait wait; pfw_waits_next(&waits, &wait);)
        pfw_path_add(&path, wait);
    pfw_path_start(&path, &waits);

    if (waits.any_exchange) {
        uint32_t track = add_track(timeline);
        for (struct pfw_path_segment segment; pfw_path_next(&path, &segment);)
            add_span(&timeline->tracks, &segment, track, items);
    } else {
        pfw_warning("there is no critical path: the trace has no MPI calls that can be matched");
    }
    bool ok = pfw_waits_free(&waits);
    return pfw_path_free(&path) && ok;
}
