#include "reader/discover.h"

#include "base/map.h"
#include "base/messages.h"
#include "format/rank_file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

struct search {
    pfw_sources *sources;
    struct pfw_map seen; /* by device and inode */
};

static bool add_file(struct search *search, const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return pfw_error("%s is not a regular file; save the trace to one first", path);

    size_t *seen = pfw_map_entry(&search->seen, status->st_dev, status->st_ino);
    if (*seen != PFW_ABSENT)
        return true;
    *seen = search->sources->count;

    struct pfw_source *source = PFW_PUSH(*search->sources);
    *source = (struct pfw_source){.path = pfw_copy_text(pfw_text_of(path)),
                                  .size_bytes = (uint64_t)status->st_size,
                                  .device = status->st_dev,
                                  .inode = status->st_ino};
    return pfw_source_probe(source);
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

static int is_trace_file(const struct dirent *entry)
{
    return ends_with(entry->d_name, PFW_EXTENSION);
}

static bool add_entry(struct search *search, const char *dir, const char *name)
{
    char *path = strcmp(dir, ".") == 0
                     ? pfw_format("%s", name)
                     : pfw_format("%s%s%s", dir, ends_with(dir, "/") ? "" : "/", name);
    struct stat status;
    bool ok = stat(path, &status) == 0 ? S_ISDIR(status.st_mode) || add_file(search, path, &status)
                                       : pfw_error("cannot read %s: %s", path, strerror(errno));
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
    return ok && (count > 0 || pfw_error("no trace files (.trace-<rank>-of-<size>.pfw) in %s",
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

bool pfw_discover(char *const paths[], size_t path_count, pfw_sources *sources, bool *any_directory)
{
    struct search search = {.sources = sources};
    bool ok = true;

    *any_directory = false;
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
    pfw_map_free(&search.seen);
    return ok && (sources->count > 0 || pfw_error("no trace files"));
}
