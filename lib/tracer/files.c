#include "tracer/files.h"

#include "tracer/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int pfw_open(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd < 0 ? -errno : fd;

    int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int result = higher < 0 ? -errno : higher;
    close(fd);
    return result;
}

static int make_directory(const char *path)
{
    struct stat status;

    /* Look first: thousands of ranks come here at once, and a lookup is the cheaper request. */
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ? 0 : -ENOTDIR;
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}

int pfw_make_directories(char *path)
{
    int result = make_directory(path);
    if (result != -ENOENT || !*path)
        return result;

    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        result = make_directory(path);
        *slash = '/';
        if (result < 0)
            return result;
    }
    return make_directory(path);
}

int pfw_write_at(int fd, const char *data, size_t length, off_t offset)
{
    while (length > 0) {
        ssize_t written = pwrite(fd, data, length, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0) {
            int error = written < 0 ? errno : EIO;
            pfw_guard_absorb(error);
            return -error;
        }
        data += written;
        length -= (size_t)written;
        offset += written;
    }
    return 0;
}
