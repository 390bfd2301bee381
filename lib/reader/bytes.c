#include "reader/bytes.h"

#include "base/io.h"

#include <fcntl.h>
#include <unistd.h>

bool pfw_bytes_open(const struct pfw_source *source, uint64_t offset, struct pfw_bytes *bytes)
{
    *bytes = (struct pfw_bytes){.offset = offset, .limit = source->size_bytes, .ends_line = true};
    bytes->fd = open(source->path, O_RDONLY | O_CLOEXEC);
    if (bytes->fd < 0)
        return false;
    if (source->start_lines)
        bytes->pending = pfw_text_of(source->start_lines);
    if (source->reads_journal) {
        bytes->journal = pfw_journal_reader_open(source->journal_path, source->last_ns);
        bytes->journal_damaged = !bytes->journal;
    }
    return true;
}

ssize_t pfw_bytes_read(struct pfw_bytes *bytes, char *data, size_t length)
{
    if (bytes->offset < bytes->limit) {
        uint64_t left = bytes->limit - bytes->offset;
        ssize_t got =
            pfw_read_at(bytes->fd, data, left < length ? (size_t)left : length, bytes->offset);
        if (got > 0) {
            bytes->offset += (uint64_t)got;
            bytes->ends_line = data[got - 1] == '\n';
        }
        if (got != 0)
            return got;
    }

    if (bytes->journal && bytes->pending.length == 0)
        bytes->pending =
            bytes->ends_line ? pfw_journal_reader_next(bytes->journal) : PFW_TEXT("\n");
    bytes->ends_line = true;
    struct pfw_text taken = {bytes->pending.data,
                             bytes->pending.length < length ? bytes->pending.length : length};
    if (taken.length > 0)
        bytes->pending =
            (struct pfw_text){taken.data + taken.length, bytes->pending.length - taken.length};
    return pfw_put_text(data, taken) - data;
}

void pfw_bytes_close(struct pfw_bytes *bytes)
{
    close(bytes->fd);
    if (bytes->journal)
        bytes->journal_damaged = !pfw_journal_reader_close(bytes->journal);
}
