#include "timeline/store.h"

#include "reader/reader.h"
#include "timeline/arrows.h"
#include "timeline/collector.h"
#include "timeline/lanes.h"

#define EVENTS_PER_PROGRESS 16384

struct builder {
    struct pfw_timeline *timeline;
    struct pfw_sorter items; /* of the rank in hand */
    struct pfw_sorter unpaired;
    uint64_t read_bytes;
};

static bool read_source(struct builder *builder, const struct pfw_source *source,
                        struct pfw_collector *collector)
{
    struct pfw_timeline *timeline = builder->timeline;
    struct pfw_reader reader;
    struct pfw_event event;

    if (!pfw_reader_open(source, PFW_WHOLE_FILE, false, &reader))
        return false;
    timeline->links.file_number += timeline->input->chosen.count > 1;
    pfw_collector_begin_source(collector, source);
    for (uint64_t count = 0; !collector->failed && pfw_reader_next(&reader, &event); count++) {
        pfw_collector_add(collector, &event, reader.line_number);
        if (count % EVENTS_PER_PROGRESS != 0)
            continue;
        collector->failed |= builder->items.spill.failed;
        pfw_progress("reading",
                     builder->read_bytes + reader.input.bytes.file.offset - source->start_offset,
                     timeline->input->size_bytes);
    }
    pfw_collector_end_source(collector);

    builder->read_bytes += source->size_bytes;
    timeline->tally.of[PFW_COUNT_BAD_LINES] += reader.bad_lines;
    timeline->tally.of[PFW_COUNT_CUT_LINES] += reader.last_line_cut;
    timeline->tally.of[PFW_COUNT_DAMAGED_FILES] += reader.input.bytes.file.damage != NULL;
    return pfw_reader_close(&reader) && !collector->failed && !builder->items.spill.failed;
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
    if (timeline->links.any_flows || PFW_TEXT_IS(pfw_item_cat(span), PFW_CALL_CAT))
        *pfw_map_entry(&timeline->tracks.lane_of_span, thread, (uint64_t)pfw_item_start(span)) =
            span->entry.tag;
    pfw_tally_add(&timeline->tally, PFW_COUNT_MOVED_SPANS, 1,
                  timeline->tracks.all.items[thread].source->path, 0);
}

enum pfw_count pfw_count_of_item(enum pfw_item_kind kind)
{
    switch (kind) {
    case PFW_ITEM_SPAN:
        return PFW_COUNT_SPANS;
    case PFW_ITEM_INSTANT:
        return PFW_COUNT_INSTANTS;
    case PFW_ITEM_COUNTER:
        return PFW_COUNT_COUNTER_SAMPLES;
    case PFW_ITEM_ASYNC_BEGIN:
        return PFW_COUNT_ASYNC_SPANS;
    case PFW_ITEM_OTHER:
        return PFW_COUNT_OTHER_EVENTS;
    default:
        return PFW_COUNT_KINDS;
    }
}

PFW_HOT_INLINE void note_item(struct pfw_timeline *timeline, const struct pfw_item *item)
{
    struct pfw_track *track = &timeline->tracks.all.items[item->entry.tag];
    struct pfw_process *process = &timeline->tracks.processes.items[track->process];
    int64_t start_ns = pfw_item_start(item);

    timeline->item_count++;
    track->first_ns = start_ns < track->first_ns ? start_ns : track->first_ns;
    if (pfw_item_follows(item))
        return;
    process->first_ns = start_ns < process->first_ns ? start_ns : process->first_ns;
    process->last_ns =
        pfw_item_end(item) > process->last_ns ? pfw_item_end(item) : process->last_ns;
    timeline->tally.of[pfw_count_of_item(item->kind)]++;
}

/* The rank's threads are the tracks from first_track on. */
static bool store_items(struct builder *builder, size_t first_track)
{
    struct pfw_timeline *timeline = builder->timeline;
    size_t thread_count = timeline->tracks.all.count - first_track;
    pfw_lanes *lanes = pfw_zeros(thread_count, sizeof *lanes);

    for (size_t i = 0; i < thread_count; i++) {
        lanes[i].any_depth = timeline->options.in_parts;
        timeline->tracks.all.items[first_track + i].part = (uint32_t)first_track;
    }

    pfw_sorter_finish(&builder->items);
    for (struct pfw_item *item; timeline->tracks.all.count <= PFW_MOST_TRACKS &&
                                (item = (struct pfw_item *)pfw_sorter_next(&builder->items));) {
        note_item(timeline, item);
        if (item->kind == PFW_ITEM_SPAN)
            move_to_lane(timeline, &lanes[item->entry.tag - first_track], item);
        if (!pfw_item_is_linked(item)) /* within its run, the order is settled */
            item->entry.key[2] = (int64_t)timeline->tracks.all.items[item->entry.tag].process;
        pfw_spill_add(&timeline->store, &item->entry);
    }
    pfw_spill_end_run(&timeline->store);

    for (size_t i = 0; i < thread_count; i++)
        pfw_lanes_free(&lanes[i]);
    free(lanes);
    if (timeline->tracks.all.count > PFW_MOST_TRACKS)
        return pfw_error("so many spans overlap that they need more than 1,048,576 lanes");
    return pfw_sorter_reset(&builder->items) && !timeline->store.failed;
}

static bool add_rank(struct builder *builder, const struct pfw_source *const sources[],
                     size_t source_count)
{
    struct pfw_timeline *timeline = builder->timeline;
    struct pfw_collector collector = {.tally = &timeline->tally,
                                      .traffic = &timeline->traffic,
                                      .links = &timeline->links,
                                      .items = &builder->items,
                                      .unpaired = &builder->unpaired,
                                      .threads.tracks = &timeline->tracks};
    size_t first_track = timeline->tracks.all.count;
    const struct pfw_source *heir = pfw_rank_heir(sources, source_count);
    bool ok = true;

    if (heir->fate != PFW_FINISHED && pfw_source_has_world_rank(heir))
        pfw_rank_set_add(&timeline->tally.unended_ranks, heir->rank);
    if (heir->fate == PFW_RUNNING && pfw_source_has_world_rank(heir))
        pfw_rank_set_add(&timeline->tally.running_ranks, heir->rank);
    for (size_t i = 0; ok && i < source_count; i++)
        ok = read_source(builder, sources[i], &collector);
    pfw_collector_finish(&collector);
    return ok && store_items(builder, first_track);
}

static bool store_links(struct builder *builder)
{
    struct pfw_timeline *timeline = builder->timeline;
    const struct pfw_timeline_options *options = &timeline->options;

    pfw_traffic_finish(&timeline->traffic);
    pfw_arrows_make(&timeline->traffic, options->in_parts ? NULL : &builder->items);
    timeline->links.last_id = (int64_t)timeline->tally.of[PFW_COUNT_ARROWS];
    if (!options->in_parts)
        pfw_links_match(&timeline->links, &timeline->tracks, &timeline->tally, &builder->items);
    if (!store_items(builder, timeline->tracks.all.count))
        return false;

    size_t first_track = timeline->tracks.all.count;
    return (!options->add_items ||
            (options->add_items(timeline, &builder->items) && store_items(builder, first_track))) &&
           !timeline->traffic.ends.spill.failed && !timeline->links.points.spill.failed;
}

/* Only the tracer's own files are sure to hold nothing but the rank that they name. */
static bool may_be_wanted(const struct pfw_filter *filter, const struct pfw_source *source)
{
    return !source->format ||
           pfw_filter_takes_rank(filter,
                                 pfw_source_has_world_rank(source) ? source->rank : PFW_NO_RANK);
}

bool pfw_store_input(struct pfw_timeline *timeline)
{
    const struct pfw_input *input = timeline->input;
    struct builder builder = {.timeline = timeline};
    bool ok = true;

    pfw_sorter_init(&timeline->options.limits, &builder.items);
    pfw_sorter_init(&timeline->options.limits, &builder.unpaired);
    for (size_t first = 0, count; ok && first < input->chosen.count; first += count) {
        count = pfw_input_files_of_rank(input, first);
        if (may_be_wanted(&timeline->options.filter, input->chosen.items[first]))
            ok = add_rank(&builder, input->chosen.items + first, count);
    }
    pfw_sorter_free(&builder.unpaired);
    ok = ok && store_links(&builder);
    pfw_sorter_free(&builder.items);
    return ok;
}
