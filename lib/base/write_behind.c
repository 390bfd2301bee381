#include "base/write_behind.h"

#include "base/io.h"

#include <errno.h>

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* interrupted */
}

static void write_buffer(struct pfw_write_behind *writer)
{
    if (!pfw_write_all(writer->fd, pfw_buffer_text(&writer->buffer)))
        writer->error_number = errno;
}

static void *write_until_told(void *argument)
{
    struct pfw_write_behind *writer = argument;

    for (take(&writer->work); writer->fd >= 0; take(&writer->work)) {
        write_buffer(writer);
        sem_post(&writer->done);
    }
    return NULL;
}

bool pfw_write_behind_wait(struct pfw_write_behind *writer)
{
    if (writer->busy)
        take(&writer->done);
    writer->busy = false;
    if (writer->error_number)
        errno = writer->error_number;
    return !writer->error_number;
}

bool pfw_write_behind_give(struct pfw_write_behind *writer, int fd, struct pfw_buffer *buffer)
{
    if (!pfw_write_behind_wait(writer))
        return false;

    struct pfw_buffer spare = writer->buffer;
    writer->fd = fd;
    writer->buffer = *buffer;
    *buffer = (struct pfw_buffer){spare.data, 0, spare.capacity};

    if (!writer->has_thread) {
        sem_init(&writer->work, 0, 0);
        sem_init(&writer->done, 0, 0);
        writer->has_thread = pthread_create(&writer->thread, NULL, write_until_told, writer) == 0;
    }
    writer->busy = writer->has_thread;
    if (writer->has_thread)
        sem_post(&writer->work);
    else
        write_buffer(writer);
    return true;
}

void pfw_write_behind_free(struct pfw_write_behind *writer)
{
    pfw_write_behind_wait(writer);
    if (writer->has_thread) {
        writer->fd = -1;
        sem_post(&writer->work);
        pthread_join(writer->thread, NULL);
    }
    pfw_buffer_free(&writer->buffer);
    *writer = (struct pfw_write_behind){0};
}
