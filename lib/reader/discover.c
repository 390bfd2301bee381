#include "reader/discover.h"

#include "base/map.h"
#include "base/messages.h"
#include "format/kernel.h"
#include "format/rank_file.h"
#include "reader/fate.h"
#include "reader/journal.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

struct search {
    pfw_sources *sources;
    bool may_be_empty;
    struct pfw_map seen; /* by device and inode */
    PFW_ARRAY(char *) journals;
    struct pfw_map source_by_process; /* by pid and start */
};

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

static bool probe_last(struct search *search)
{
    size_t index = search->sources->count - 1;
    struct pfw_source *source = &search->sources->items[index];
    bool ok = pfw_source_probe(source);

    if (source->format)
        *pfw_map_entry(&search->source_by_process, (uint64_t)source->os_pid,
                       (uint64_t)source->start_ns) = index;
    return ok;
}

static bool add_file(struct search *search, const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return pfw_error("%s is not a regular file; save the trace to one first", path);

    size_t *seen = pfw_map_entry(&search->seen, status->st_dev, status->st_ino);
    if (*seen != PFW_ABSENT)
        return true;
    *seen = search->sources->count;
    if (ends_with(path, PFW_JOURNAL_EXTENSION)) {
        *PFW_PUSH(search->journals) = pfw_copy_text(pfw_text_of(path));
        return true;
    }

    struct pfw_source *source = PFW_PUSH(*search->sources);
    *source = (struct pfw_source){.path = pfw_copy_text(pfw_text_of(path)),
                                  .size_bytes = (uint64_t)status->st_size,
                                  .device = status->st_dev,
                                  .inode = status->st_ino};
    return probe_last(search);
}

static int is_trace_file(const struct dirent *entry)
{
    return ends_with(entry->d_name, PFW_EXTENSION) ||
           ends_with(entry->d_name, PFW_JOURNAL_EXTENSION);
}

static bool add_entry(struct search *search, const char *dir, const char *name)
{
    char *path = strcmp(dir, ".") == 0
                     ? pfw_format("%s", name)
                     : pfw_format("%s%s%s", dir, ends_with(dir, "/") ? "" : "/", name);
    struct stat status;
    bool ok = stat(path, &status) == 0
                  ? S_ISDIR(status.st_mode) || add_file(search, path, &status)
                  : (errno == ENOENT &&
                     ends_with(path, PFW_JOURNAL_EXTENSION)) || /* its process has just ended */
                        pfw_error("cannot read %s: %s", path, strerror(errno));
    free(path);
    return ok;
}

static bool add_directory(struct search *search, const char *dir)
{
    struct dirent **entries;
    int count = scandir(dir, &entries, is_trace_file, alphasort);
    bool ok = true;

    if (count < 0)
        return pfw_error("cannot read %s: %s", dir, strerror(errno));
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(search, dir, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return ok && (count > 0 || search->may_be_empty ||
                  pfw_error("no trace files (.trace-<rank>-of-<size>.pfw) in %s",
                            strcmp(dir, ".") == 0 ? "the current directory" : dir));
}

static bool report_missing(const char *path)
{
    if (errno == ENOENT && strpbrk(path, "*?["))
        return pfw_error("nothing matches %s. Rank files are hidden, so shell patterns miss them; "
                         "give their directory instead",
                         path);
    return pfw_error("cannot read %s: %s", path, strerror(errno));
}

static size_t owner_of(const struct search *search, const struct pfw_journal_header *header)
{
    return pfw_map_get(&search->source_by_process, (uint64_t)header->os_pid,
                       (uint64_t)header->start_ns);
}

static bool starts_with(const char *path, const char *lines)
{
    char start[PFW_JOURNAL_START_BYTES];

    pfw_read_small_file(path, start, sizeof start);
    return *lines && strncmp(start, lines, strlen(lines)) == 0;
}

/* It is where the journal says, unless a later run has moved it aside. */
static bool add_rank_file_of(struct search *search, const struct pfw_journal_header *header)
{
    char *dir = pfw_format("%s", header->rank_file);
    char *name = strrchr(dir, '/');
    struct dirent **entries = NULL;
    struct stat status;
    int count = 0;
    bool ok = true;

    if (starts_with(header->rank_file, header->start_lines) &&
        stat(header->rank_file, &status) == 0) {
        ok = add_file(search, header->rank_file, &status);
    } else if (name && ends_with(name, PFW_EXTENSION)) {
        *name++ = '\0';
        count = scandir(dir, &entries, is_trace_file, NULL);
    }
    for (int i = 0; i < count; i++) {
        char *path = pfw_format("%s/%s", dir, entries[i]->d_name);
        if (strncmp(entries[i]->d_name, name, strlen(name) - strlen(PFW_EXTENSION) + 1) == 0 &&
            starts_with(path, header->start_lines))
            ok = add_entry(search, dir, entries[i]->d_name);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(dir);
    return ok;
}

/* Leaves the index of the journal's source, which it adds if need be, or PFW_ABSENT. */
static bool find_owner(struct search *search, const char *path, size_t *owner)
{
    static struct pfw_journal_header header;
    const char *problem;
    enum pfw_journal_state state = pfw_journal_peek(path, &header, &problem);

    *owner = PFW_ABSENT;
    if (state == PFW_JOURNAL_UNUSABLE)
        pfw_journal_refuse(path, problem);
    if (state < PFW_JOURNAL_LIVE)
        return true;
    if (owner_of(search, &header) == PFW_ABSENT && !add_rank_file_of(search, &header))
        return false;

    if (owner_of(search, &header) == PFW_ABSENT && state == PFW_JOURNAL_DEAD) {
        pfw_warning("the rank file of %s is missing, so only its last events are left", path);
        *PFW_PUSH(*search->sources) = (struct pfw_source){
            .path = pfw_format("%s", path), .start_lines = pfw_format("%s", header.start_lines)};
        if (!probe_last(search))
            return false;
    }
    *owner = owner_of(search, &header);
    return true;
}

static bool pair_with_journals(struct search *search)
{
    struct pfw_map journal_of = {0};
    bool ok = true;

    for (size_t i = 0, owner; ok && i < search->journals.count; i++) {
        ok = find_owner(search, search->journals.items[i], &owner);
        *pfw_map_entry(&journal_of, owner, 0) = i;
    }
    for (size_t i = 0; ok && i < search->sources->count; i++) {
        size_t journal = pfw_map_get(&journal_of, i, 0);
        ok = pfw_source_find_fate(&search->sources->items[i],
                                  journal == PFW_ABSENT ? NULL : search->journals.items[journal]);
    }
    pfw_map_free(&journal_of);
    return ok;
}

bool pfw_discover(char *const paths[], size_t path_count, bool may_be_empty, pfw_sources *sources,
                  bool *any_directory)
{
    struct search search = {.sources = sources, .may_be_empty = may_be_empty};
    bool ok = true;

    *any_directory = path_count == 0;
    if (path_count == 0)
        ok = add_directory(&search, ".");
    for (size_t i = 0; ok && i < path_count; i++) {
        struct stat status;
        if (stat(paths[i], &status) != 0) {
            ok = report_missing(paths[i]);
        } else if (S_ISDIR(status.st_mode)) {
            *any_directory = true;
            ok = add_directory(&search, paths[i]);
        } else {
            ok = add_file(&search, paths[i], &status);
        }
    }
    ok = ok && pair_with_journals(&search);

    for (size_t i = 0; i < search.journals.count; i++)
        free(search.journals.items[i]);
    free(search.journals.items);
    pfw_map_free(&search.seen);
    pfw_map_free(&search.source_by_process);
    return ok && (sources->count > 0 || may_be_empty || pfw_error("no trace files"));
}
