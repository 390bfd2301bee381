#include "team/post.h"

#define ALL_BAGS_BYTES (1u << 20)
#define SMALLEST_BAG_BYTES (8u << 10)

void pfw_post_open(pfw_receiver *receive, void *context, struct pfw_post *post)
{
    size_t size = pfw_team_size();

    *post = (struct pfw_post){.receive = receive,
                              .context = context,
                              .me = pfw_team_me(),
                              .bag_bytes = ALL_BAGS_BYTES / size + SMALLEST_BAG_BYTES,
                              .bags = pfw_zeros(size, sizeof *post->bags),
                              .texts = pfw_zeros(size, sizeof *post->texts)};
}

static void add_to_sorter(void *sorter, const struct pfw_entry *entry)
{
    pfw_sorter_add(sorter, entry);
}

void pfw_post_open_into(struct pfw_sorter *sorter, struct pfw_post *post)
{
    pfw_post_open(add_to_sorter, sorter, post);
}

/* A byte after the entries says that the sender has more. Returns whether any member has. */
static bool deliver(struct pfw_post *post, bool has_more)
{
    for (size_t i = 0; i < pfw_team_size(); i++) {
        if (has_more)
            pfw_buffer_add(&post->bags[i], PFW_TEXT("+"));
        post->texts[i] = pfw_buffer_text(&post->bags[i]);
        post->bags[i].length = 0;
    }

    const struct pfw_text *in = pfw_team_exchange(post->texts);
    for (size_t i = 0; i < pfw_team_size(); i++) {
        has_more |= in[i].length % 2 != 0;
        for (size_t at = 0; at + 1 < in[i].length;) {
            const struct pfw_entry *entry = (const void *)(in[i].data + at);
            post->receive(post->context, entry);
            at += entry->size_bytes;
        }
    }
    return has_more;
}

void pfw_post_send(struct pfw_post *post, size_t member, const struct pfw_entry *entry)
{
    if (member == post->me) {
        post->receive(post->context, entry);
        return;
    }
    pfw_buffer_add(&post->bags[member], (struct pfw_text){(const char *)entry, entry->size_bytes});
    if (post->bags[member].length >= post->bag_bytes)
        deliver(post, true);
}

void pfw_post_close(struct pfw_post *post)
{
    while (deliver(post, false))
        continue;
    for (size_t i = 0; i < pfw_team_size(); i++)
        pfw_buffer_free(&post->bags[i]);
    free(post->bags);
    free(post->texts);
}
