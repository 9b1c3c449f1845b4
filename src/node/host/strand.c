#include "node/host/strand.h"

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

#include "base/alloc.h"

struct errand {
    void (*work)(void *context), (*done)(void *context);
    void *context;
};

typedef PG_VEC(struct errand) errands;

struct pg_strand {
    uv_async_t wake;
    uv_idle_t rouse;
    size_t unanswered;
    bool started;
    pthread_t thread;

    pthread_mutex_t lock; /* of the fields below */
    pthread_cond_t changed;
    errands waiting, finished;
    bool closing;
};

/* Called with the lock, which it lets go of meanwhile. */
static void work_through(struct pg_strand *strand)
{
    const errands group = strand->waiting;
    strand->waiting = (errands){0};
    PG_EACH (errand, group) {
        pthread_mutex_unlock(&strand->lock);
        errand->work(errand->context);
        pthread_mutex_lock(&strand->lock);
        PG_PUSH(strand->finished, *errand);
        uv_async_send(&strand->wake);
    }
    free(group.items);
}

static void *serve(void *argument)
{
    struct pg_strand *strand = argument;
    pthread_mutex_lock(&strand->lock);
    while (!strand->closing) {
        if (strand->waiting.count)
            work_through(strand);
        else
            pthread_cond_wait(&strand->changed, &strand->lock);
    }
    pthread_mutex_unlock(&strand->lock);
    return NULL;
}

static void on_wake(uv_async_t *wake)
{
    struct pg_strand *strand = wake->data;
    pthread_mutex_lock(&strand->lock);
    const errands group = strand->finished;
    strand->finished = (errands){0};
    pthread_mutex_unlock(&strand->lock);

    PG_EACH (errand, group)
        errand->done(errand->context);
    free(group.items);
    strand->unanswered -= group.count;
    if (!strand->unanswered)
        uv_unref((uv_handle_t *)wake);
}

/* Once for all the errands of a turn of the loop. */
static void rouse(uv_idle_t *handle)
{
    struct pg_strand *strand = handle->data;
    uv_idle_stop(handle);
    if (!strand->started)
        strand->started = pthread_create(&strand->thread, NULL, serve, strand) == 0;
    if (strand->started) {
        pthread_cond_signal(&strand->changed);
        return;
    }
    pthread_mutex_lock(&strand->lock);
    work_through(strand); /* with no thread to be had, a slow loop is better than none */
    pthread_mutex_unlock(&strand->lock);
}

struct pg_strand *pg_strand_new(uv_loop_t *loop)
{
    struct pg_strand *strand = pg_alloc(1, sizeof *strand);
    pthread_mutex_init(&strand->lock, NULL);
    pthread_cond_init(&strand->changed, NULL);
    uv_async_init(loop, &strand->wake, on_wake);
    uv_unref((uv_handle_t *)&strand->wake);
    uv_idle_init(loop, &strand->rouse);
    strand->wake.data = strand->rouse.data = strand;
    return strand;
}

void pg_strand_add(struct pg_strand *strand, void (*work)(void *context),
                   void (*done)(void *context), void *context)
{
    strand->unanswered++;
    uv_ref((uv_handle_t *)&strand->wake);
    pthread_mutex_lock(&strand->lock);
    PG_PUSH(strand->waiting, (struct errand){work, done, context});
    pthread_mutex_unlock(&strand->lock);
    uv_idle_start(&strand->rouse, rouse);
}

static void on_closed(uv_handle_t *wake)
{
    struct pg_strand *strand = wake->data;
    pthread_cond_destroy(&strand->changed);
    pthread_mutex_destroy(&strand->lock);
    free(strand);
}

static void on_rouse_closed(uv_handle_t *rouse)
{
    struct pg_strand *strand = rouse->data;
    uv_close((uv_handle_t *)&strand->wake, on_closed);
}

void pg_strand_close(struct pg_strand *strand)
{
    assert(!strand->unanswered);
    pthread_mutex_lock(&strand->lock);
    strand->closing = true;
    pthread_cond_signal(&strand->changed);
    pthread_mutex_unlock(&strand->lock);
    if (strand->started)
        pthread_join(strand->thread, NULL);
    uv_close((uv_handle_t *)&strand->rouse, on_rouse_closed);
}
