#include "node/host/owner/lookout.h"

#include <pthread.h>

#include "base/alloc.h"

struct pg_lookout {
    struct pg_lookout_task task;
    uv_async_t wake;
    pg_time out_since;
    bool started;
    pthread_t thread;

    pthread_mutex_t lock; /* of the fields below */
    pthread_cond_t changed;
    bool looking, closing;
    bool abandoned; /* by the loop, so the thread frees it */
};

static void destroy(struct pg_lookout *lookout)
{
    lookout->task.release(lookout->task.state);
    pthread_cond_destroy(&lookout->changed);
    pthread_mutex_destroy(&lookout->lock);
    free(lookout);
}

static void *serve(void *argument)
{
    struct pg_lookout *lookout = argument;
    pthread_mutex_lock(&lookout->lock);
    while (lookout->looking || !lookout->closing) {
        if (!lookout->looking) {
            pthread_cond_wait(&lookout->changed, &lookout->lock);
            continue;
        }
        pthread_mutex_unlock(&lookout->lock);
        lookout->task.look(lookout->task.state);
        pthread_mutex_lock(&lookout->lock);
        lookout->looking = false;
        if (!lookout->closing)
            uv_async_send(&lookout->wake);
    }
    const bool abandoned = lookout->abandoned;
    pthread_mutex_unlock(&lookout->lock);
    if (abandoned)
        destroy(lookout);
    return NULL;
}

static void on_wake(uv_async_t *wake)
{
    struct pg_lookout *lookout = wake->data;
    pthread_mutex_lock(&lookout->lock); /* so that what the thread wrote is seen */
    pthread_mutex_unlock(&lookout->lock);
    lookout->out_since = PG_NEVER;
    lookout->task.report(lookout->task.state);
}

struct pg_lookout *pg_lookout_new(uv_loop_t *loop, struct pg_lookout_task task)
{
    struct pg_lookout *lookout = pg_alloc(1, sizeof *lookout);
    lookout->task = task;
    lookout->out_since = PG_NEVER;
    pthread_mutex_init(&lookout->lock, NULL);
    pthread_cond_init(&lookout->changed, NULL);
    uv_async_init(loop, &lookout->wake, on_wake);
    lookout->wake.data = lookout;
    return lookout;
}

/* With no thread to be had, the loop does the looking. */
void pg_lookout_send(struct pg_lookout *lookout, pg_time now)
{
    lookout->out_since = now;
    if (!lookout->started)
        lookout->started = pthread_create(&lookout->thread, NULL, serve, lookout) == 0;
    if (!lookout->started) {
        lookout->task.look(lookout->task.state);
        uv_async_send(&lookout->wake);
        return;
    }
    pthread_mutex_lock(&lookout->lock);
    lookout->looking = true;
    pthread_mutex_unlock(&lookout->lock);
    pthread_cond_signal(&lookout->changed);
}

pg_time pg_lookout_out_since(const struct pg_lookout *lookout)
{
    return lookout->out_since;
}

static void on_closed(uv_handle_t *wake)
{
    struct pg_lookout *lookout = wake->data;
    const pthread_t thread = lookout->thread;
    pthread_mutex_lock(&lookout->lock);
    const bool abandoned = lookout->abandoned = lookout->looking;
    pthread_cond_signal(&lookout->changed);
    pthread_mutex_unlock(&lookout->lock);
    if (abandoned) {
        pthread_detach(thread);
        return;
    }
    if (lookout->started)
        pthread_join(thread, NULL);
    destroy(lookout);
}

void pg_lookout_close(struct pg_lookout *lookout)
{
    pthread_mutex_lock(&lookout->lock);
    lookout->closing = true;
    pthread_mutex_unlock(&lookout->lock);
    uv_close((uv_handle_t *)&lookout->wake, on_closed);
}
