#include "timeline/arrows.h"

#include "format/json_put.h"

#define HEAD_ARGS_BYTES (4 * (8 + PFW_NUMBER_BYTES) + 16)

/* A message waits for the next of its channel, which may show that the two raced. */
struct held_message {
    struct pfw_call_end send;
    struct pfw_call_end receive;
    bool racing;
    bool present;
};

static const char *path_of(const struct pfw_traffic *traffic, const struct pfw_call_end *end)
{
    return traffic->tracks->all.items[end->entry.tag].source->path;
}

static void add_item(const struct pfw_traffic *traffic, struct pfw_sorter *items,
                     enum pfw_item_kind kind, const struct pfw_call_end *end, int64_t time_ns,
                     struct pfw_text args)
{
    size_t size = pfw_item_size(args.length);
    struct pfw_item *item = pfw_sorter_room(items, size);
    size_t lane =
        pfw_map_get(&traffic->tracks->lane_of_span, end->entry.tag, (uint64_t)end->start_ns);

    memset((char *)item + size - 8, 0, 8);
    *item =
        (struct pfw_item){.entry = {.key = {[2] = (int64_t)traffic->tally->of[PFW_COUNT_ARROWS]},
                                    .size_bytes = (uint32_t)size,
                                    .tag = lane == PFW_ABSENT ? end->entry.tag : (uint32_t)lane},
                          .args_length = (uint32_t)args.length,
                          .kind = (uint8_t)kind};
    pfw_item_set_moment(item, time_ns, false);
    pfw_put_text(item->text, args);
    pfw_sorter_commit(items);
}

static void draw(struct pfw_traffic *traffic, struct pfw_sorter *items,
                 const struct held_message *message)
{
    const struct pfw_call_end *send = &message->send;
    const struct pfw_call_end *receive = &message->receive;
    int64_t tail_ns = pfw_clocks_correct(&traffic->clocks, send->process, send->start_ns);
    int64_t head_ns = pfw_clocks_correct(&traffic->clocks, receive->process, receive->end_ns) - 1;
    char args[HEAD_ARGS_BYTES];

    traffic->tally->of[PFW_COUNT_MATCHED_MESSAGES]++;
    if (message->racing)
        pfw_tally_add(traffic->tally, PFW_COUNT_RACING_MESSAGES, 1, path_of(traffic, receive), 0);
    if (head_ns <= tail_ns) {
        pfw_tally_add(traffic->tally, PFW_COUNT_CLOCK_VIOLATIONS, 1, path_of(traffic, receive), 0);
        return;
    }

    if (!items)
        return;

    /* Perfetto nests markers that share a time, and refuses to go deeper than 512. */
    int64_t own_ns = head_ns - receive->nth;
    if (own_ns > tail_ns &&
        own_ns > pfw_clocks_correct(&traffic->clocks, receive->process, receive->start_ns))
        head_ns = own_ns;

    char *end = pfw_put_int(PFW_PUT(args, "\"peer\":"), receive->peer);
    end = pfw_put_int(PFW_PUT(end, ",\"tag\":"), receive->tag);
    end = pfw_put_int(PFW_PUT(end, ",\"bytes\":"), receive->bytes);
    end = pfw_put_int(PFW_PUT(end, ",\"comm\":"), receive->comm);
    if (message->racing)
        end = PFW_PUT(end, ",\"racing\":true");

    traffic->tally->of[PFW_COUNT_ARROWS]++;
    add_item(traffic, items, PFW_ITEM_ARROW_TAIL, send, tail_ns, PFW_TEXT(""));
    add_item(traffic, items, PFW_ITEM_ARROW_HEAD, receive, head_ns,
             (struct pfw_text){args, (size_t)(end - args)});
}

/* MPI gives no order to what two threads post at the same time. */
static bool overlap(const struct pfw_call_end *a, const struct pfw_call_end *b)
{
    int64_t a_until_ns = a->posted_ns == a->start_ns ? a->end_ns : a->posted_ns;
    int64_t b_until_ns = b->posted_ns == b->start_ns ? b->end_ns : b->posted_ns;

    return a->entry.tag != b->entry.tag && a->posted_ns <= b_until_ns && b->posted_ns <= a_until_ns;
}

static bool race(const struct held_message *held, const struct pfw_message *next)
{
    return held->present && held->send.entry.key[0] == next->send->entry.key[0] &&
           (overlap(&held->send, next->send) || overlap(&held->receive, next->receive));
}

void pfw_arrows_make(struct pfw_traffic *traffic, struct pfw_sorter *items)
{
    struct pfw_exchanges *exchanges = &traffic->exchanges;
    struct held_message held = {.present = false};

    while (pfw_exchanges_next(exchanges)) {
        if (pfw_exchange_is_collective(exchanges))
            continue;
        struct pfw_message message = pfw_exchange_message(exchanges);
        if (message.unmatched > 0 && pfw_traffic_selects(traffic, exchanges->ends.items->peer))
            pfw_tally_add(traffic->tally, PFW_COUNT_UNMATCHED_MESSAGES, message.unmatched,
                          path_of(traffic, exchanges->ends.items), 0);
        if (!message.send || !message.receive)
            continue;

        bool racing = race(&held, &message);
        held.racing |= racing;
        if (held.present)
            draw(traffic, items, &held);
        held = (struct held_message){*message.send, *message.receive, racing, true};
    }
    if (held.present)
        draw(traffic, items, &held);
    pfw_exchanges_rewind(exchanges);
}
