#include "timeline/timeline.h"

#include "reader/reader.h"
#include "timeline/arrows.h"
#include "timeline/collector.h"
#include "timeline/lanes.h"

#define EVENTS_PER_PROGRESS 16384
#define EXACT_DAYS 45 /* for this long, a double of microseconds holds each nanosecond */
#define NS_PER_DAY (INT64_C(86400) * 1000000000)

struct builder {
    struct pfw_timeline *timeline;
    struct pfw_sorter items; /* of the process in hand */
    uint64_t read_bytes;
};

static bool read_source(struct builder *builder, const struct pfw_source *source,
                        struct pfw_collector *collector)
{
    struct pfw_tally *tally = &builder->timeline->tally;
    struct pfw_reader reader;
    struct pfw_event event;

    if (!pfw_reader_open(source, 0, false, &reader))
        return false;
    pfw_collector_begin_source(collector, source);
    for (uint64_t count = 0; pfw_reader_next(&reader, &event); count++) {
        pfw_collector_add(collector, &event, reader.line_number);
        if (count % EVENTS_PER_PROGRESS != 0)
            continue;
        if (builder->items.spill.failed)
            break;
        pfw_progress("reading", builder->read_bytes + reader.input.bytes.offset,
                     builder->timeline->input->size_bytes);
    }
    pfw_collector_end_source(collector);

    builder->read_bytes += source->size_bytes;
    tally->of[PFW_COUNT_BAD_LINES] += reader.bad_lines;
    tally->of[PFW_COUNT_CUT_LINES] += reader.last_line_cut;
    return pfw_reader_close(&reader) && !builder->items.spill.failed;
}

static void move_to_lane(struct pfw_timeline *timeline, pfw_lanes *lanes, struct pfw_item *span)
{
    size_t known_lanes = lanes->count;
    size_t lane = pfw_lanes_place(lanes, pfw_item_start(span), pfw_item_end(span));
    uint32_t thread = span->entry.tag;

    if (PFW_LIKELY(lane == 0))
        return;
    if (lane == known_lanes)
        lanes->items[lane].track = pfw_tracks_add_lane(&timeline->tracks, thread, (uint32_t)lane);
    span->entry.tag = lanes->items[lane].track;
    if (PFW_TEXT_IS(pfw_item_cat(span), PFW_CALL_CAT))
        *pfw_map_entry(&timeline->traffic.lane_of_call, thread, (uint64_t)pfw_item_start(span)) =
            span->entry.tag;
    pfw_tally_add(&timeline->tally, PFW_COUNT_MOVED_SPANS, 1,
                  timeline->tracks.all.items[thread].source->path, 0);
}

static void note_item(struct pfw_timeline *timeline, const struct pfw_item *item)
{
    static const enum pfw_count count_of[] = {
        [PFW_ITEM_SPAN] = PFW_COUNT_SPANS,
        [PFW_ITEM_INSTANT] = PFW_COUNT_INSTANTS,
        [PFW_ITEM_COUNTER] = PFW_COUNT_COUNTER_SAMPLES,
    };
    struct pfw_track *track = &timeline->tracks.all.items[item->entry.tag];
    struct pfw_process *process = &timeline->tracks.processes.items[track->process];

    timeline->item_count++;
    if (track->first_ns == INT64_MAX)
        track->first_ns = pfw_item_start(item);
    if (process->first_ns == INT64_MAX)
        process->first_ns = pfw_item_start(item);
    if (pfw_item_end(item) > process->last_ns)
        process->last_ns = pfw_item_end(item);
    timeline->tally.of[count_of[item->kind]]++;
}

/* The process's threads are the tracks from first_track on. */
static bool store_process(struct builder *builder, size_t process, size_t first_track)
{
    struct pfw_timeline *timeline = builder->timeline;
    size_t thread_count = timeline->tracks.all.count - first_track;
    pfw_lanes *lanes = pfw_zeros(thread_count, sizeof *lanes);

    pfw_sorter_finish(&builder->items);
    for (struct pfw_item *item; (item = (struct pfw_item *)pfw_sorter_next(&builder->items));) {
        note_item(timeline, item);
        if (item->kind == PFW_ITEM_SPAN)
            move_to_lane(timeline, &lanes[item->entry.tag - first_track], item);
        item->entry.key[2] = (int64_t)process; /* within its run, the order is settled */
        pfw_spill_add(&timeline->store, &item->entry);
    }
    pfw_spill_end_run(&timeline->store);

    for (size_t i = 0; i < thread_count; i++)
        pfw_lanes_free(&lanes[i]);
    free(lanes);
    return pfw_sorter_reset(&builder->items) && !timeline->store.failed;
}

static bool add_process(struct builder *builder, const struct pfw_source *const sources[],
                        size_t source_count)
{
    struct pfw_timeline *timeline = builder->timeline;
    struct pfw_collector collector = {.tracks = &timeline->tracks,
                                      .tally = &timeline->tally,
                                      .traffic = &timeline->traffic,
                                      .items = &builder->items};
    size_t first_track = timeline->tracks.all.count;
    size_t process = pfw_tracks_add_process(&timeline->tracks, sources[0]);
    const struct pfw_source *heir = pfw_rank_heir(sources, source_count);
    bool ok = true;

    if (heir->fate != PFW_FINISHED && pfw_source_has_world_rank(heir))
        pfw_rank_set_add(&timeline->tally.unended_ranks, heir->rank);
    if (heir->fate == PFW_RUNNING && pfw_source_has_world_rank(heir))
        pfw_rank_set_add(&timeline->tally.running_ranks, heir->rank);
    for (size_t i = 0; ok && i < source_count; i++)
        ok = read_source(builder, sources[i], &collector);
    pfw_collector_finish(&collector);
    return ok && store_process(builder, process, first_track);
}

static bool store_arrows(struct builder *builder)
{
    struct pfw_timeline *timeline = builder->timeline;

    pfw_traffic_finish(&timeline->traffic);
    pfw_arrows_make(&timeline->traffic, &builder->items);
    pfw_sorter_finish(&builder->items);
    for (struct pfw_entry *entry; (entry = pfw_sorter_next(&builder->items));) {
        /* A kill can fall between a request's note and its call. */
        struct pfw_track *track = &timeline->tracks.all.items[entry->tag];
        if (track->first_ns == INT64_MAX)
            track->first_ns = entry->key[0];
        pfw_spill_add(&timeline->store, entry);
        timeline->item_count++;
    }
    pfw_spill_end_run(&timeline->store);
    return pfw_sorter_reset(&builder->items) && !timeline->traffic.ends.spill.failed;
}

static void find_extent(struct pfw_timeline *timeline)
{
    bool found = false;

    for (size_t i = 0; i < timeline->tracks.processes.count; i++) {
        const struct pfw_process *process = &timeline->tracks.processes.items[i];
        if (process->first_ns > process->last_ns)
            continue;

        int64_t first_ns = pfw_clocks_correct(&timeline->traffic.clocks, i, process->first_ns);
        int64_t last_ns = pfw_clocks_correct(&timeline->traffic.clocks, i, process->last_ns);
        timeline->first_ns = found && timeline->first_ns < first_ns ? timeline->first_ns : first_ns;
        timeline->last_ns = found && timeline->last_ns > last_ns ? timeline->last_ns : last_ns;
        found = true;
    }
    if (timeline->last_ns - timeline->first_ns > EXACT_DAYS * NS_PER_DAY)
        pfw_warning("the events run from %s to %s, and past %d days Perfetto rounds times and "
                    "drops spans; was trace_complete given a time that is not from trace_now_ns?",
                    pfw_phrase_date(timeline->first_ns).text,
                    pfw_phrase_date(timeline->last_ns).text, EXACT_DAYS);
}

/* Both ends are corrected and rounded, and the duration follows from them. */
static void correct_item(const void *clocks, struct pfw_entry *entry)
{
    struct pfw_item *item = (struct pfw_item *)entry;
    size_t process = (size_t)entry->key[2];

    if (item->kind != PFW_ITEM_ARROW_TAIL && item->kind != PFW_ITEM_ARROW_HEAD)
        pfw_item_set_times(item, pfw_clocks_correct(clocks, process, pfw_item_start(item)),
                           pfw_clocks_correct(clocks, process, pfw_item_end(item)));
}

bool pfw_timeline_build(const struct pfw_input *input, const struct pfw_sort_limits *limits,
                        struct pfw_timeline *timeline)
{
    struct builder builder = {.timeline = timeline};
    bool ok = true;

    *timeline = (struct pfw_timeline){.input = input};
    pfw_spill_init(limits->temp_dir, &timeline->store);
    timeline->store.releases_space = true; /* the output grows as this shrinks */
    pfw_sorter_init(limits, &builder.items);
    pfw_traffic_init(limits, &timeline->tracks, &timeline->tally, &timeline->traffic);
    for (size_t first = 0, count; ok && first < input->chosen.count; first += count) {
        count = pfw_input_files_of_rank(input, first);
        ok = add_process(&builder, input->chosen.items + first, count);
    }
    ok = ok && store_arrows(&builder);
    pfw_sorter_free(&builder.items);
    if (!ok)
        return false;

    const struct pfw_clocks *clocks = &timeline->traffic.clocks;
    pfw_tracks_finish(&timeline->tracks);
    pfw_clocks_report(clocks);
    pfw_tally_report(&timeline->tally);
    find_extent(timeline);
    pfw_merger_start(&timeline->store, limits->memory_bytes,
                     clocks->corrects ? &(struct pfw_adjuster){correct_item, clocks} : NULL,
                     &timeline->merger);
    return !timeline->store.failed;
}

void pfw_timeline_free(struct pfw_timeline *timeline)
{
    pfw_merger_free(&timeline->merger);
    pfw_spill_free(&timeline->store);
    pfw_tally_free(&timeline->tally);
    pfw_traffic_free(&timeline->traffic);
    pfw_tracks_free(&timeline->tracks);
}
