#include "node/host/follower.h"

#include <fcntl.h>
#include <pthread.h>
#include <sodium.h>
#include <unistd.h>

#include "base/alloc.h"
#include "table/file.h"

enum { WRITE_BACK_EVERY = 4 * PG_FOLLOWER_STEP, PIECE_SIZE = PG_FOLLOWER_STEP / 4 };

/* Whichever of its owner and its thread lets go last frees it. */
struct pg_follower {
    int fd;
    uint64_t size;
    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    uint64_t written;
    bool is_dropped, has_ended, has_hash;
    struct pg_id hash;
};

static void destroy(struct pg_follower *follower)
{
    pthread_cond_destroy(&follower->changed);
    pthread_mutex_destroy(&follower->lock);
    free(follower);
}

static void let_go(struct pg_follower *follower, bool *which)
{
    pthread_mutex_lock(&follower->lock);
    *which = true;
    const bool is_last = follower->is_dropped && follower->has_ended;
    pthread_cond_broadcast(&follower->changed);
    pthread_mutex_unlock(&follower->lock);
    if (is_last)
        destroy(follower);
}

/* False if they will never come. */
static bool wait_for_bytes(struct pg_follower *follower, uint64_t end)
{
    pthread_mutex_lock(&follower->lock);
    while (follower->written < end && !follower->is_dropped)
        pthread_cond_wait(&follower->changed, &follower->lock);
    const bool came = !follower->is_dropped;
    pthread_mutex_unlock(&follower->lock);
    return came;
}

static void *follow(void *context)
{
    struct pg_follower *follower = context;
    uint8_t *piece = pg_resize(NULL, PIECE_SIZE, 1);
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, PG_ID_SIZE);
    uint64_t done = 0;
    while (done < follower->size) {
        const size_t size = PG_MIN(follower->size - done, (uint64_t)PIECE_SIZE);
        if (!wait_for_bytes(follower, done + size) ||
            !pg_file_read_at(follower->fd, piece, size, done))
            break;
        crypto_generichash_update(&state, piece, size);
        done += size;
        if (done % WRITE_BACK_EVERY == 0)
            sync_file_range(follower->fd, (off_t)(done - WRITE_BACK_EVERY), WRITE_BACK_EVERY,
                            SYNC_FILE_RANGE_WRITE);
    }
    crypto_generichash_final(&state, follower->hash.bytes, PG_ID_SIZE);
    follower->has_hash = done == follower->size;
    free(piece);
    close(follower->fd);
    let_go(follower, &follower->has_ended);
    return NULL;
}

struct pg_follower *pg_follower_start(int fd, uint64_t size)
{
    const int own_fd = size > PG_FOLLOWER_STEP ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (own_fd < 0)
        return NULL;
    struct pg_follower *follower = pg_alloc(1, sizeof *follower);
    follower->fd = own_fd;
    follower->size = size;
    pthread_mutex_init(&follower->lock, NULL);
    pthread_cond_init(&follower->changed, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, follow, follower) != 0) {
        close(own_fd);
        destroy(follower);
        return NULL;
    }
    pthread_detach(thread);
    return follower;
}

/* Waking the thread for every frame would cost more than it saves. */
void pg_follower_advance(struct pg_follower *follower, uint64_t written)
{
    pthread_mutex_lock(&follower->lock);
    if (written == follower->size ||
        written / PG_FOLLOWER_STEP > follower->written / PG_FOLLOWER_STEP)
        pthread_cond_broadcast(&follower->changed);
    follower->written = written;
    pthread_mutex_unlock(&follower->lock);
}

bool pg_follower_hash(struct pg_follower *follower, struct pg_id *hash)
{
    pthread_mutex_lock(&follower->lock);
    while (follower->written == follower->size && !follower->has_ended)
        pthread_cond_wait(&follower->changed, &follower->lock);
    const bool has_hash = follower->has_ended && follower->has_hash;
    if (has_hash)
        *hash = follower->hash;
    pthread_mutex_unlock(&follower->lock);
    return has_hash;
}

void pg_follower_drop(struct pg_follower *follower)
{
    if (follower)
        let_go(follower, &follower->is_dropped);
}
