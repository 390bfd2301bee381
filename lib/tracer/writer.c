#include "tracer/writer.h"

#include "format/lines.h"
#include "tracer/claim.h"
#include "tracer/clock.h"
#include "tracer/environment.h"
#include "tracer/files.h"
#include "tracer/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define SETTLED_BYTES (1 << 20) /* a file this large is taken to be staying */

struct rank_file {
    int fd; /* -1 if there is no file */
    char path[PATH_MAX];
    struct stat inode;
    off_t header_bytes;
    off_t size_bytes;
    int size;      /* of the job */
    bool as_main;  /* as asked for, whichever name was granted */
    bool replaces; /* see pfw_claim_settle */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rank_file file = {.fd = -1};
static int failure;     /* -errno of what stopped the writing */
static bool marked_end; /* the last line is the end mark */
static bool closed;
static atomic_int current_rank; /* changes under the lock; pfw_writer_append checks it again */
static _Atomic uint64_t dropped_events;

/* Static, because a thread or signal handler may have little stack. */
static char scratch[2 * PFW_LINE_BYTES];

static void settle(struct rank_file *target, bool restore)
{
    if (target->replaces)
        pfw_claim_settle(target->path, restore);
    target->replaces = false;
}

static int append_to(struct rank_file *target, const char *lines, size_t length)
{
    int result = pfw_write_at(target->fd, lines, length, target->size_bytes);
    if (result == 0)
        target->size_bytes += (off_t)length;
    else
        (void)!ftruncate(target->fd, target->size_bytes); /* or else readers skip the torn line */
    return result;
}

static int write_header(struct rank_file *target, const struct pfw_destination *destination)
{
    const struct pfw_identity *identity = &destination->identity;
    char host[PFW_ID_LIMIT + 1] = "";
    gethostname(host, sizeof host - 1);

    struct pfw_arg args[] = {
        pfw_arg_int("format", PFW_FORMAT_VERSION),
        pfw_arg_string("version", PFW_VERSION),
        pfw_arg_int("rank", identity->rank),
        pfw_arg_int("size", identity->size),
        pfw_arg_string("launch", identity->launch_id),
        pfw_arg_string("run", identity->run_id),
        pfw_arg_string("host", host),
        pfw_arg_int("os_pid", getpid()),
        pfw_arg_int("parent_pid", getppid()),
        pfw_arg_string("spawned", identity->spawned_world),
        pfw_arg_string("program", program_invocation_short_name),
        pfw_arg_string("clock", pfw_clock_name()),
        pfw_arg_string("clock_sync",
                       (const char *[]){"auto", "on", "off"}[pfw_settings.clock_sync]),
        pfw_arg_string("ranks", pfw_settings.ranks ? pfw_settings.ranks : "all"),
    };
    char *end = pfw_put_meta_line(PFW_PUT(scratch, "[\n"), PFW_META_START, identity->rank, getpid(),
                                  destination->start_ns, args, PFW_COUNT_OF(args));
    target->header_bytes = end - scratch;
    return append_to(target, scratch, (size_t)target->header_bytes);
}

static void remove_file(struct rank_file *target)
{
    unlink(target->path);
    settle(target, true);
    close(target->fd);
    target->fd = -1;
}

static int create_file(const struct pfw_destination *destination, struct rank_file *created)
{
    *pfw_put_text(scratch, pfw_text_of(destination->dir)) = '\0';
    int result = pfw_make_directories(scratch);
    if (result == 0)
        result = pfw_claim_file(destination->dir, &destination->identity, destination->as_main,
                                created->path, &created->replaces);
    if (result < 0)
        return result;

    created->fd = result;
    created->size_bytes = 0;
    created->size = destination->identity.size;
    created->as_main = destination->as_main;
    result = fstat(created->fd, &created->inode) == 0 ? write_header(created, destination) : -errno;
    if (result < 0)
        remove_file(created);
    return result;
}

void pfw_writer_open(const struct pfw_destination *destination)
{
    pthread_mutex_lock(&lock);
    current_rank = destination->identity.rank;
    failure = create_file(destination, &file);
    if (failure)
        pfw_warn("cannot write a trace in %s: %s; the program goes on without one",
                 destination->dir, strerror(-failure));
    pthread_mutex_unlock(&lock);
}

static bool is_our_file(int fd, struct stat *status)
{
    return fstat(fd, status) == 0 && pfw_same_file(status, &file.inode);
}

/* A program that closes every descriptor may by now have a file of its own under our number. */
static int check_descriptor(void)
{
    struct stat status;

    if (is_our_file(file.fd, &status))
        return status.st_nlink > 0 ? 0 : -ENOENT;

    int fd = pfw_open(file.path, O_RDWR);
    file.fd = fd >= 0 && is_our_file(fd, &status) ? fd : -1;
    if (file.fd >= 0) {
        pfw_claim_lock(fd);
        return 0;
    }
    if (fd >= 0)
        close(fd);
    return fd < 0 ? fd : -ENOENT;
}

static int fail(int error)
{
    failure = error;
    pfw_warn("cannot write %s: %s; later events are dropped", file.path, strerror(-error));
    return error;
}

static int append(const char *lines, size_t length)
{
    if (failure)
        return failure;
    int result = check_descriptor();
    if (result == 0)
        result = append_to(&file, lines, length);
    if (file.size_bytes > SETTLED_BYTES)
        settle(&file, false);
    return result < 0 ? fail(result) : 0;
}

/* Copies one line, with another rank in its pid field. */
static char *put_with_rank(char *out, const char *line, const char *line_end, int rank)
{
    const char *key = memmem(line, (size_t)(line_end - line), PFW_PID_KEY, strlen(PFW_PID_KEY));
    const char *rest = line;

    if (key) {
        rest = key + strlen(PFW_PID_KEY);
        out = pfw_put_int(pfw_put_text(out, (struct pfw_text){line, (size_t)(rest - line)}), rank);
        rest += strspn(rest, "0123456789");
    }
    return pfw_put_text(out, (struct pfw_text){rest, (size_t)(line_end - rest)});
}

static int copy_events(struct rank_file *target, int rank)
{
    static char lines[PFW_LINE_BYTES];

    for (off_t offset = file.header_bytes; offset < file.size_bytes;) {
        ssize_t length = pread(file.fd, lines, sizeof lines, offset);
        if (length <= 0)
            return length < 0 ? -errno : -EIO;

        char *out = scratch;
        const char *line = lines;
        for (const char *newline; (newline = memchr(line, '\n', (size_t)(lines + length - line)));
             line = newline + 1)
            out = put_with_rank(out, line, newline + 1, rank);

        int result = line > lines ? append_to(target, scratch, (size_t)(out - scratch)) : -EIO;
        if (result < 0)
            return result;
        offset += line - lines;
    }
    return 0;
}

static bool is_at(const struct pfw_destination *destination)
{
    struct stat status;
    int length =
        snprintf(scratch, sizeof scratch, "%s%s", destination->dir, strrchr(file.path, '/'));
    return length > 0 && stat(scratch, &status) == 0 && pfw_same_file(&status, &file.inode);
}

static int move(const struct pfw_destination *destination)
{
    static struct rank_file moved;
    const struct pfw_identity *identity = &destination->identity;
    bool has_name = file.fd >= 0 && check_descriptor() == 0;
    bool same_rank = has_name && identity->rank == current_rank && identity->size == file.size;

    /* Here already. Claiming again would find our own file live, and settle for a lesser name. */
    if (same_rank && destination->as_main == file.as_main && is_at(destination))
        return 0;

    int result = create_file(destination, &moved);
    if (result < 0)
        return result;

    if (same_rank && rename(file.path, moved.path) == 0) {
        close(moved.fd);
        settle(&file, true);
        memcpy(file.path, moved.path, sizeof file.path);
        file.as_main = moved.as_main;
        file.replaces = moved.replaces;
        failure = 0;
        return 0;
    }

    /* A file that someone has removed can still be read. */
    result = file.fd >= 0 ? copy_events(&moved, identity->rank) : 0;
    if (result < 0) {
        remove_file(&moved);
        return result;
    }
    if (has_name)
        remove_file(&file);
    else if (file.fd >= 0)
        close(file.fd);
    file = moved;
    current_rank = identity->rank;
    failure = 0;
    return 0;
}

int pfw_writer_move(const struct pfw_destination *destination)
{
    pthread_mutex_lock(&lock);
    int result = move(destination);
    pthread_mutex_unlock(&lock);
    return result;
}

int pfw_writer_rank(void)
{
    return current_rank;
}

int pfw_writer_append(int rank, const char *lines, size_t length)
{
    int result = 0;

    pthread_mutex_lock(&lock);
    if (rank != current_rank) {
        result = PFW_RANK_CHANGED;
    } else if (!closed) {
        result = append(lines, length);
        marked_end = false;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

void pfw_writer_count_dropped(uint64_t events)
{
    atomic_fetch_add_explicit(&dropped_events, events, memory_order_relaxed);
}

static int mark_end(void)
{
    struct pfw_arg dropped = pfw_arg_int("dropped", (int64_t)dropped_events);
    char *end = pfw_put_meta_line(scratch, PFW_META_END, current_rank, getpid(),
                                  pfw_clock_system_ns(), &dropped, 1);
    int result = append(scratch, (size_t)(end - scratch));
    if (result < 0)
        return result;
    marked_end = true;
    settle(&file, false);

    /* NFS reports a full disk only on close. Closing a duplicate keeps the lock. */
    int duplicate = fcntl(file.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return duplicate >= 0 && close(duplicate) != 0 ? fail(-errno) : 0;
}

int pfw_writer_end(bool for_good)
{
    pthread_mutex_lock(&lock);
    int result = closed || marked_end ? failure : mark_end();
    if (for_good && !closed && file.fd >= 0 && dropped_events > 0)
        pfw_warn("%" PRIu64 " events were dropped from %s%s", (uint64_t)dropped_events, file.path,
                 failure
                     ? ""
                     : "; a signal handler may have interrupted the library, or jumped out of it");
    closed |= for_good;
    pthread_mutex_unlock(&lock);
    return result;
}

void pfw_writer_discard(void)
{
    pthread_mutex_lock(&lock);
    if (file.fd >= 0 && check_descriptor() == 0)
        remove_file(&file);
    closed = true;
    pthread_mutex_unlock(&lock);
}

void pfw_writer_before_fork(void)
{
    pthread_mutex_lock(&lock);
}

void pfw_writer_after_fork(bool in_child)
{
    struct stat status;

    if (in_child) {
        if (is_our_file(file.fd, &status))
            close(file.fd);
        file.fd = -1;
        failure = 0;
        file.replaces = false;
        marked_end = false;
        dropped_events = 0;
    }
    pthread_mutex_unlock(&lock);
}
