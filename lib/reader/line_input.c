#include "reader/line_input.h"

#include "base/io.h"
#include "reader/json_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Reads start small, because many a file is opened only for its first lines. */
#define FIRST_READ_BYTES (4u << 10)
#define LARGEST_READ_BYTES (128u << 10)

bool pfw_line_input_open(const char *path, uint64_t offset, struct pfw_line_input *input)
{
    *input = (struct pfw_line_input){.offset = offset, .read_bytes = FIRST_READ_BYTES};
    input->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0)
        return false;
    pfw_buffer_room(&input->buffer, 0);
    return true;
}

/* Moves what is left to the front, and adds to it. */
static void refill(struct pfw_line_input *input)
{
    struct pfw_buffer *buffer = &input->buffer;

    buffer->length -= input->consumed;
    if (input->consumed > 0)
        memmove(buffer->data, buffer->data + input->consumed, buffer->length);
    input->consumed = 0;

    char *room = pfw_buffer_room(buffer, input->read_bytes + PFW_SCAN_PADDING);
    ssize_t length = pfw_read_at(input->fd, room, input->read_bytes, input->offset);
    if (length < 0) {
        input->error_number = errno;
        buffer->length = 0;
        length = 0;
    }
    input->at_end = length == 0;
    input->offset += (uint64_t)length;
    buffer->length += (size_t)length;
    memset(buffer->data + buffer->length, '\n', PFW_SCAN_PADDING);
    if (input->read_bytes < LARGEST_READ_BYTES)
        input->read_bytes *= 2;
}

enum pfw_line_kind pfw_line_input_next(struct pfw_line_input *input, struct pfw_text *line)
{
    bool too_long = false;

    for (size_t searched = 0;; refill(input)) {
        const char *start = input->buffer.data + input->consumed;
        size_t available = input->buffer.length - input->consumed;
        if (input->error_number)
            return PFW_LINE_NONE;

        const char *newline = memchr(start + searched, '\n', available - searched);
        if (PFW_LIKELY(newline) || input->at_end) {
            *line = (struct pfw_text){start, newline ? (size_t)(newline - start) : available};
            input->consumed += line->length + (newline != NULL);
            if (too_long || line->length > PFW_LONGEST_LINE)
                return PFW_LINE_TOO_LONG;
            if (newline)
                return PFW_LINE_WHOLE;
            return available > 0 ? PFW_LINE_UNTERMINATED : PFW_LINE_NONE;
        }

        searched = available;
        if (available > PFW_LONGEST_LINE) {
            too_long = true;
            input->consumed = input->buffer.length;
            searched = 0;
        }
    }
}

void pfw_line_input_close(struct pfw_line_input *input)
{
    close(input->fd);
    pfw_buffer_free(&input->buffer);
}
