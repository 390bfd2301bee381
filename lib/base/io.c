#include "base/io.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

bool pfw_write_all(int fd, struct pfw_text text)
{
    for (size_t done = 0; done < text.length;) {
        ssize_t written = write(fd, text.data + done, text.length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

ssize_t pfw_read_at(int fd, char *data, size_t length, uint64_t offset)
{
    size_t done = 0;

    while (done < length) {
        ssize_t got = pread(fd, data + done, length - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool pfw_is_locked(int fd)
{
    if (flock(fd, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return false;
}
