#include "base/agenda.h"

static bool is_before(const struct pg_appointment *a, const struct pg_appointment *b)
{
    return a->at != b->at ? a->at < b->at : a->order < b->order;
}

static void put(struct pg_agenda *agenda, size_t index, struct pg_appointment appointment)
{
    agenda->heap.items[index] = appointment;
    appointment.timer->place = index + 1;
}

/* Move the hole at `index` up or down to where the appointment belongs, and fill it. */
static void settle(struct pg_agenda *agenda, size_t index, struct pg_appointment appointment)
{
    const struct pg_appointment *heap = agenda->heap.items;
    for (; index > 0 && is_before(&appointment, &heap[(index - 1) / 2]); index = (index - 1) / 2)
        put(agenda, index, heap[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < agenda->heap.count; index = child) {
        child += child + 1 < agenda->heap.count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &appointment))
            break;
        put(agenda, index, heap[child]);
    }
    put(agenda, index, appointment);
}

void pg_agenda_set(struct pg_agenda *agenda, struct pg_timer *timer, pg_time at)
{
    const struct pg_appointment appointment = {PG_MAX(at, agenda->now), agenda->settings++, timer};
    if (!timer->place) {
        PG_PUSH(agenda->heap, appointment);
        timer->place = agenda->heap.count;
    }
    settle(agenda, timer->place - 1, appointment);
}

void pg_agenda_cancel(struct pg_agenda *agenda, struct pg_timer *timer)
{
    if (!timer->place)
        return;
    const size_t index = timer->place - 1;
    timer->place = 0;
    if (index < --agenda->heap.count)
        settle(agenda, index, agenda->heap.items[agenda->heap.count]);
}

pg_time pg_agenda_next(const struct pg_agenda *agenda)
{
    return agenda->heap.count ? agenda->heap.items[0].at : PG_NEVER;
}

void *pg_agenda_take(struct pg_agenda *agenda, pg_time now)
{
    if (!agenda->heap.count || agenda->heap.items[0].at > now)
        return NULL;
    struct pg_timer *timer = agenda->heap.items[0].timer;
    pg_agenda_cancel(agenda, timer);
    return timer->owner;
}

void pg_agenda_run(struct pg_agenda *agenda, pg_time until)
{
    while (agenda->heap.count && agenda->heap.items[0].at <= until) {
        struct pg_timer *timer = agenda->heap.items[0].timer;
        agenda->now = agenda->heap.items[0].at;
        pg_agenda_cancel(agenda, timer);
        timer->fire(timer->owner);
    }
    agenda->now = PG_MAX(agenda->now, until);
}

void pg_agenda_free(struct pg_agenda *agenda)
{
    free(agenda->heap.items);
    *agenda = (struct pg_agenda){0};
}
