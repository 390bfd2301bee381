#include "reader/reader.h"

#include "base/messages.h"

#include <errno.h>
#include <inttypes.h>

#define REPORTED_LINES_PER_FILE 20

bool pfw_reader_open(const struct pfw_source *source, uint64_t offset, bool quiet,
                     struct pfw_reader *reader)
{
    *reader = (struct pfw_reader){.source = source, .quiet = quiet};
    return pfw_line_input_open(source, offset, &reader->input) ||
           pfw_error("cannot read %s: %s", source->path, strerror(errno));
}

static PFW_COLD void skip_line(struct pfw_reader *reader, const char *reason)
{
    if (++reader->bad_lines <= REPORTED_LINES_PER_FILE && !reader->quiet)
        pfw_warning("%s:%" PRIu64 ": skipped: %s", reader->source->path, reader->line_number,
                    reason);
}

static PFW_COLD void skip_broken_json(struct pfw_reader *reader, const char *reason)
{
    reader->rest_of_line.length = 0;
    if (reader->line_kind != PFW_LINE_UNTERMINATED) {
        skip_line(reader, reason);
        return;
    }
    reader->last_line_cut = true;
    if (!reader->quiet)
        pfw_warning("%s:%" PRIu64 ": skipped: the last line is cut short", reader->source->path,
                    reader->line_number);
}

static void consume(struct pfw_text *text, size_t bytes)
{
    *text = (struct pfw_text){text->data + bytes, text->length - bytes};
}

/* Writers differ in whether events have brackets around them and commas between them. */
static bool is_filler(char c)
{
    return c == '[' || c == ']' || c == ',' || c == ' ' || c == '\t' || c == '\r';
}

static bool find_next_object(struct pfw_reader *reader)
{
    struct pfw_text *rest = &reader->rest_of_line;

    for (;;) {
        while (rest->length > 0 && is_filler(rest->data[0]))
            consume(rest, 1);
        if (rest->length > 0)
            return true;

        reader->line_kind = pfw_line_input_next(&reader->input, rest);
        if (reader->line_kind == PFW_LINE_NONE)
            return false;
        reader->line_number++;
        if (reader->line_kind == PFW_LINE_TOO_LONG) {
            skip_line(reader, "the line is longer than 8 MiB");
            rest->length = 0;
        }
    }
}

static PFW_COLD bool scan_through_json_c(struct pfw_reader *reader, struct pfw_fields *fields)
{
    size_t taken_bytes = 0;
    const char *problem =
        reader->rest_of_line.data[0] == '{'
            ? pfw_fallback_rewrite(&reader->fallback, reader->rest_of_line, &taken_bytes)
            : "this is not a JSON object";

    if (!problem && !pfw_scan_event(reader->fallback.plain.data, fields))
        problem = "nesting too deep";
    if (problem)
        skip_broken_json(reader, problem);
    else
        consume(&reader->rest_of_line, taken_bytes);
    return !problem;
}

bool pfw_reader_next(struct pfw_reader *reader, struct pfw_event *event)
{
    struct pfw_fields fields;

    while (find_next_object(reader)) {
        const char *end = pfw_scan_event(reader->rest_of_line.data, &fields);
        if (PFW_LIKELY(end))
            consume(&reader->rest_of_line, (size_t)(end - reader->rest_of_line.data));
        else if (!scan_through_json_c(reader, &fields))
            continue;

        const char *problem = pfw_event_from_fields(&fields, event);
        if (PFW_LIKELY(!problem))
            return true;
        skip_line(reader, problem);
    }
    return false;
}

bool pfw_reader_close(struct pfw_reader *reader)
{
    int error_number = reader->input.error_number;

    if (reader->bad_lines > REPORTED_LINES_PER_FILE && !reader->quiet)
        pfw_warning(
            "%s: skipped %s", reader->source->path,
            pfw_phrase_count(reader->bad_lines - REPORTED_LINES_PER_FILE, "more bad line").text);
    pfw_line_input_close(&reader->input);
    if (reader->input.bytes.journal_damaged && !reader->quiet)
        pfw_warning("%s is cut or damaged, so some of the last events are missing",
                    reader->source->journal_path);
    pfw_fallback_free(&reader->fallback);
    return !error_number ||
           pfw_error("cannot read %s: %s", reader->source->path, strerror(error_number));
}
