#include "base/agenda.h"
#include "base/rng.h"
#include "support/test.h"

enum { ALARMS = 500 };

struct log {
    struct pg_agenda agenda;
    pg_time last_at;
    uint64_t last_order;
    unsigned rung;
};

struct alarm {
    struct pg_timer timer;
    struct log *log;
    pg_time at;
    uint64_t order;
};

static void ring(void *owner)
{
    const struct alarm *alarm = owner;
    struct log *log = alarm->log;
    assert_int_equal(log->agenda.now, alarm->at);
    assert_true(alarm->at > log->last_at ||
                (alarm->at == log->last_at && alarm->order > log->last_order));
    assert_false(pg_timer_is_set(&alarm->timer));
    log->last_at = alarm->at;
    log->last_order = alarm->order;
    log->rung++;
}

TEST(timers_fire_by_time_and_then_by_setting_however_they_were_moved)
{
    struct pg_rng rng = pg_rng_seeded(1);
    struct log log = {0};
    struct alarm alarms[ALARMS];
    for (size_t i = 0; i < ALARMS; i++)
        alarms[i] = (struct alarm){.timer = {.fire = ring, .owner = &alarms[i]}, .log = &log};

    for (uint64_t order = 1; order < 5000; order++) {
        struct alarm *alarm = &alarms[pg_rng_below(&rng, ALARMS)];
        alarm->at = 1 + (pg_time)pg_rng_below(&rng, 50);
        alarm->order = order;
        if (pg_rng_below(&rng, 5) == 0)
            pg_agenda_cancel(&log.agenda, &alarm->timer);
        else
            pg_agenda_set(&log.agenda, &alarm->timer, alarm->at);
    }
    unsigned early = 0, all = 0;
    for (size_t i = 0; i < ALARMS; i++) {
        all += pg_timer_is_set(&alarms[i].timer);
        early += pg_timer_is_set(&alarms[i].timer) && alarms[i].at <= 25;
    }
    assert_in_range(early, 100, all - 100);

    pg_agenda_run(&log.agenda, 25);
    assert_int_equal(log.rung, early);
    pg_agenda_run(&log.agenda, 1000);
    assert_int_equal(log.rung, all);
    assert_int_equal(log.agenda.now, 1000);
    pg_agenda_free(&log.agenda);
}

TEST(a_time_that_has_passed_means_now)
{
    struct log log = {0};
    struct alarm alarm = {{.fire = ring, .owner = &alarm}, &log, .at = 100};
    pg_agenda_run(&log.agenda, 100);
    pg_agenda_set(&log.agenda, &alarm.timer, 7);
    pg_agenda_run(&log.agenda, 100);
    assert_int_equal(log.rung, 1);
    pg_agenda_free(&log.agenda);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_fire_by_time_and_then_by_setting_however_they_were_moved),
        cmocka_unit_test(a_time_that_has_passed_means_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
