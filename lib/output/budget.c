#include "output/budget.h"

#include "output/perfetto.h"

#define LINE_BYTES 80     /* besides an item's own text; the search corrects for the error */
#define PROCESS_BYTES 320 /* the names of a process and its first thread */
#define MOST_TRIALS 24
#define GOOD_ENOUGH 0.97

/* An item that may be kept. Its tag is its process. */
struct candidate {
    struct pfw_entry entry;
    int64_t duration_ns;
    uint64_t bytes;
};

static void add(struct pfw_sorter *sorter, struct candidate candidate)
{
    candidate.entry.size_bytes = sizeof candidate;
    pfw_sorter_add(sorter, &candidate.entry);
}

/* Orders all items by how much their process has spent before it gets to them. */
static uint64_t rank_candidates(struct pfw_timeline *timeline, struct pfw_sorter *ranked)
{
    struct pfw_sorter by_length;
    uint64_t total_bytes = 0;
    int64_t position = 0;
    int64_t spent = 0;

    pfw_sorter_init(&timeline->options.limits, &by_length);
    for (const struct pfw_item *item; (item = pfw_timeline_next(timeline));) {
        uint32_t process = (uint32_t)timeline->tracks.all.items[item->entry.tag].process;
        int64_t duration_ns = pfw_item_duration(item);
        if (!pfw_item_follows(item))
            add(&by_length, (struct candidate){{{process, -duration_ns, position++}, 0, process},
                                               duration_ns,
                                               LINE_BYTES + item->name_length + item->cat_length +
                                                   item->args_length});
    }

    pfw_sorter_finish(&by_length);
    uint32_t process = UINT32_MAX;
    for (struct candidate *next; (next = (struct candidate *)pfw_sorter_next(&by_length));) {
        spent = next->entry.tag == process ? spent : 0;
        process = next->entry.tag;
        next->bytes += spent == 0 ? PROCESS_BYTES : 0;
        add(ranked,
            (struct candidate){{{spent, process, 0}, 0, process}, next->duration_ns, next->bytes});
        spent += (int64_t)next->bytes;
        total_bytes += next->bytes;
    }
    ranked->spill.failed |= by_length.spill.failed;
    pfw_sorter_free(&by_length);
    pfw_sorter_finish(ranked);
    return total_bytes;
}

/* Keeps the best candidates up to this estimate. Returns the true size of the result. */
static uint64_t try_keeping(struct pfw_timeline *timeline, struct pfw_sorter *ranked,
                            uint64_t estimate_bytes)
{
    struct pfw_cutoff *cutoffs = pfw_zeros(timeline->tracks.processes.count, sizeof *cutoffs);
    struct pfw_output_file nowhere;

    for (size_t i = 0; i < timeline->tracks.processes.count; i++)
        cutoffs[i].duration_ns = INT64_MAX;
    pfw_sorter_rewind(ranked);
    for (struct candidate *next;
         (next = (struct candidate *)pfw_sorter_next(ranked)) && next->bytes <= estimate_bytes;) {
        struct pfw_cutoff *cutoff = &cutoffs[next->entry.tag];
        cutoff->ties = next->duration_ns == cutoff->duration_ns ? cutoff->ties + 1 : 1;
        cutoff->duration_ns = next->duration_ns;
        estimate_bytes -= next->bytes;
    }
    pfw_timeline_cut(timeline, cutoffs);

    pfw_output_adopt(-1, "", &nowhere);
    pfw_perfetto_write(timeline, &nowhere);
    pfw_output_close(&nowhere, true);
    pfw_timeline_rewind(timeline);
    return nowhere.size_bytes;
}

struct trial {
    uint64_t estimate_bytes;
    uint64_t size_bytes;
};

/* Arrows make the true size grow faster than the estimate, so it is searched for. */
static uint64_t search(struct pfw_timeline *timeline, struct pfw_sorter *ranked,
                       uint64_t total_bytes, uint64_t budget_bytes)
{
    struct trial fits = {0, 0};
    struct trial too_large = {total_bytes + 1, 0};
    struct trial last = {0, 0};
    double aim = (double)budget_bytes * (1 + GOOD_ENOUGH) / 2;
    double guess = total_bytes / 2 < budget_bytes ? (double)total_bytes : aim;

    for (int i = 0;
         i < MOST_TRIALS && too_large.estimate_bytes - fits.estimate_bytes > LINE_BYTES / 2; i++) {
        if (i % 4 == 3 || guess <= (double)fits.estimate_bytes ||
            guess >= (double)too_large.estimate_bytes)
            guess = ((double)fits.estimate_bytes + (double)too_large.estimate_bytes) / 2;
        last = (struct trial){(uint64_t)guess, try_keeping(timeline, ranked, (uint64_t)guess)};
        *(last.size_bytes <= budget_bytes ? &fits : &too_large) = last;
        if ((double)fits.size_bytes >= GOOD_ENOUGH * (double)budget_bytes)
            break;
        guess = fmin(guess * aim / (double)last.size_bytes, (double)total_bytes);
    }
    return last.size_bytes > 0 && last.size_bytes <= budget_bytes
               ? last.size_bytes
               : try_keeping(timeline, ranked, fits.estimate_bytes);
}

static void say_what_is_left_out(const struct pfw_timeline *timeline)
{
    const uint64_t *counts = timeline->tally.of;
    int64_t longest_ns = timeline->selection.longest_omitted_ns;
    uint64_t emptied = 0;

    for (size_t i = 0; i < timeline->tracks.processes.count; i++) {
        const struct pfw_cutoff *cutoff = &timeline->selection.cutoffs[i];
        emptied += cutoff->duration_ns == INT64_MAX &&
                   timeline->tracks.processes.items[i].first_ns != INT64_MAX;
    }
    if (counts[PFW_COUNT_OMITTED_EVENTS] > 0)
        pfw_note("--max-size: left out %s, none longer than %s, and %s%s%s",
                 pfw_phrase_count(counts[PFW_COUNT_OMITTED_EVENTS], "event").text,
                 pfw_phrase_duration(longest_ns).text,
                 pfw_phrase_count(counts[PFW_COUNT_LOST_ARROWS], "arrow").text,
                 emptied ? "; nothing is left of " : "",
                 emptied ? pfw_phrase_count(emptied, "rank").text : "");
}

bool pfw_fit_into(struct pfw_timeline *timeline, uint64_t budget_bytes)
{
    struct pfw_sorter ranked;

    pfw_sorter_init(&timeline->options.limits, &ranked);
    uint64_t size_bytes =
        search(timeline, &ranked, rank_candidates(timeline, &ranked), budget_bytes);
    bool ok = !ranked.spill.failed && !pfw_timeline_failed(timeline);
    pfw_sorter_free(&ranked);

    if (ok && size_bytes > budget_bytes)
        return pfw_error("--max-size is too small: with no event at all, the file takes %s",
                         pfw_phrase_bytes(size_bytes).text);
    if (ok)
        say_what_is_left_out(timeline);
    return ok;
}
