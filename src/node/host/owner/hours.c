#include "node/host/owner/hours.h"

enum { DAY_MINUTES = 24 * 60 };

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool read_time(const char **text, uint16_t *minutes)
{
    const char *at = *text;
    const size_t digits = strspn(at, "0123456789");
    if (digits < 1 || digits > 2 || at[digits] != ':' || !is_digit(at[digits + 1]) ||
        !is_digit(at[digits + 2]))
        return false;
    const int hour = digits == 1 ? at[0] - '0' : (at[0] - '0') * 10 + at[1] - '0';
    const int minute = (at[digits + 1] - '0') * 10 + at[digits + 2] - '0';
    *minutes = (uint16_t)(hour * 60 + minute);
    *text = at + digits + 3;
    return minute < 60 && *minutes <= DAY_MINUTES;
}

bool pg_hours_parse(const char *text, struct pg_hours *hours, struct pg_error *error)
{
    const char *at = text;
    if (!read_time(&at, &hours->from) || *at++ != '-' || !read_time(&at, &hours->until) || *at)
        return pg_fail(error, PG_BAD_INPUT, "--hours %s: write two times of day, like 18:00-08:00",
                       text);
    if (hours->from == hours->until || hours->from - hours->until == DAY_MINUTES)
        return pg_fail(error, PG_BAD_INPUT,
                       "--hours %s: that is no time at all; all day is 00:00-24:00", text);
    *hours = (struct pg_hours){hours->from % DAY_MINUTES, hours->until % DAY_MINUTES};
    return true;
}

/* By the calendar, so that a night when the clocks change has its true length. */
bool pg_hours_hold(struct pg_hours hours, time_t now, time_t *lasts)
{
    struct tm local;
    localtime_r(&now, &local);
    const int minute = local.tm_hour * 60 + local.tm_min;
    const bool holds = (minute - hours.from + DAY_MINUTES) % DAY_MINUTES <
                       (hours.until - hours.from + DAY_MINUTES) % DAY_MINUTES;
    const int edge = holds ? hours.until : hours.from;
    local.tm_mday += edge <= minute;
    local.tm_hour = edge / 60;
    local.tm_min = edge % 60;
    local.tm_sec = 0;
    local.tm_isdst = -1;
    const time_t changes_at = mktime(&local);
    *lasts = PG_MAX(changes_at - now, 1);
    return holds;
}

struct pg_hours pg_hours_in_utc(struct pg_hours hours, time_t now)
{
    struct tm local;
    localtime_r(&now, &local);
    const long shift = DAY_MINUTES - local.tm_gmtoff / 60;
    return (struct pg_hours){(uint16_t)((hours.from + shift) % DAY_MINUTES),
                             (uint16_t)((hours.until + shift) % DAY_MINUTES)};
}
