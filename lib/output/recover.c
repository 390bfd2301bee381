#include "output/recover.h"

#include "base/io.h"
#include "base/messages.h"
#include "format/rank_file.h"
#include "reader/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CHUNK_BYTES (256u << 10)

/* A journal whose rank file is gone gets a new one beside it. */
static char *target_of(const struct pfw_source *source)
{
    if (!source->start_lines)
        return pfw_format("%s", source->path);

    int length = (int)(strlen(source->path) - strlen(PFW_JOURNAL_EXTENSION));
    return pfw_format("%.*s.recovered" PFW_EXTENSION, length, source->path);
}

/* Until the journal is gone, readers ignore all that is past the size which it gives. */
static bool append_journal(const struct pfw_source *source, int fd, bool *damaged)
{
    uint64_t offset =
        source->size_bytes > 0 ? source->size_bytes - 1 : 0; /* to see if a line is cut */
    char *chunk = pfw_zeros(CHUNK_BYTES, 1);
    struct pfw_bytes bytes;
    ssize_t length = -1;

    if (lseek(fd, (off_t)offset, SEEK_SET) >= 0 && pfw_bytes_open(source, offset, &bytes)) {
        while ((length = pfw_bytes_read(&bytes, chunk, CHUNK_BYTES)) > 0 &&
               pfw_write_all(fd, (struct pfw_text){chunk, (size_t)length}))
            offset += (uint64_t)length;
        int error_number = errno;
        pfw_bytes_close(&bytes);
        *damaged = bytes.journal_damaged;
        errno = error_number;
    }
    free(chunk);
    return length == 0 && ftruncate(fd, (off_t)offset) == 0 && fsync(fd) == 0;
}

static bool complete_rank_file(const struct pfw_source *source, bool *damaged)
{
    char *path = target_of(source);
    int fd = open(path, O_WRONLY | O_CLOEXEC | (source->start_lines ? O_CREAT : 0), 0666);
    bool ok = fd >= 0 && append_journal(source, fd, damaged);

    ok = (fd >= 0 && close(fd) == 0 && ok) ||
         pfw_error("cannot write %s: %s", path, strerror(errno));
    free(path);
    return ok;
}

bool pfw_recover(const struct pfw_source *source)
{
    bool damaged = false;

    if (source->reads_journal && !complete_rank_file(source, &damaged))
        return false;
    if (damaged)
        pfw_warning("%s is cut or damaged, so some of the last events are missing",
                    source->journal_path);
    return unlink(source->journal_path) == 0 || errno == ENOENT ||
           pfw_error("cannot remove %s: %s", source->journal_path, strerror(errno));
}
