#include "sim/scenario.h"

#include <assert.h>
#include <math.h>

#include "base/text.h"
#include "table/number.h"

#define DAY (86400.0 * PG_SECOND)
#define YEARS (3650 * DAY)
#define TERA 0x1p40

enum { CHUNKS_MAX = 1 << 26 };

enum type { COUNT, NUMBER, TIME, SIZE };

struct key {
    const char *name;
    size_t offset;
    enum type type;
    const char *preset;
    double least, most;
    const char *wanted;
};

#define KEY(field) #field, offsetof(struct pg_scenario, field)
#define JOB_KEY(field) "job." #field, offsetof(struct pg_scenario, job.config.field)

#define A_SHARE 0, 1, "a number from 0 to 1"
#define A_TIME 0, YEARS, "a time of up to 3650d, like 250ms, 30s, 10m, 2h or 1d"
#define A_LATENCY 1, 10e6, "a time from 0.001ms to 10s"
#define A_RATE 1024, TERA, "bytes a second from 1K to 1T, like 512K or 10M"
#define A_SPEED 1e-3, 1e6, "a number from 0.001 to 1000000"
#define HOURLY 0, 60, "a share of the hosts each hour, from 0 to 60"

/* Those of one element are together. */
static const struct key KEYS[] = {
    {KEY(seed), COUNT, "1", 0, 0x1p53, "a whole number from 0 to 2^53"},
    {KEY(hosts), COUNT, "100", 1, 1e6, "a whole number from 1 to 1000000"},
    {KEY(max_connections), COUNT, "256", PG_LEAST_CONNECTIONS, 65536,
     "a whole number from 4 to 65536"},
    {KEY(join), TIME, "10m", A_TIME},
    {KEY(settle), TIME, "10m", A_TIME},
    {KEY(idle), TIME, "0", A_TIME},
    {KEY(duration), TIME, "1h", A_TIME},
    {KEY(clock_skew), TIME, "1d", A_TIME},
    {KEY(routers.cone), NUMBER, "0", A_SHARE},
    {KEY(routers.symmetric), NUMBER, "0", A_SHARE},
    {KEY(network.latency_min), TIME, "2ms", A_LATENCY},
    {KEY(network.latency_max), TIME, "50ms", A_LATENCY},
    {KEY(network.upload), SIZE, "2M", A_RATE},
    {KEY(network.download), SIZE, "10M", A_RATE},
    {KEY(network.relay_rate), SIZE, "10M", A_RATE},
    {KEY(network.loss), NUMBER, "0", 0, 0.5, "a number from 0 to 0.5"},
    {KEY(churn.replaced), NUMBER, "0", HOURLY},
    {KEY(churn.restarted), NUMBER, "0", HOURLY},
    {KEY(churn.goodbyes), NUMBER, "0", A_SHARE},
    {KEY(churn.power_cuts), NUMBER, "0.5", A_SHARE},
    {KEY(churn.moved), NUMBER, "0", A_SHARE},
    {KEY(churn.downtime), TIME, "1m", A_TIME},
    {KEY(partition.start), TIME, "0", A_TIME},
    {KEY(partition.length), TIME, "0", A_TIME},
    {KEY(partition.share), NUMBER, "0.5", A_SHARE},
    {KEY(lookups.start), TIME, "0", A_TIME},
    {KEY(lookups.count), COUNT, "0", 0, 1e7, "a whole number up to 10000000"},
    {KEY(devices.share), NUMBER, "1", A_SHARE},
    {KEY(devices.speed_min), NUMBER, "1", A_SPEED},
    {KEY(devices.speed_max), NUMBER, "1", A_SPEED},
    {KEY(devices.wrong), NUMBER, "0", A_SHARE},
    {KEY(job.start), TIME, "0", A_TIME},
    {JOB_KEY(rows), COUNT, "0", 0, 1e12, "a whole number up to 10^12"},
    {JOB_KEY(row_bytes), SIZE, "4", 1, 0x1p20, "a size from 1 to 1M"},
    {JOB_KEY(row_cost), NUMBER, "0.001", 0, 1e6, "seconds at speed 1, from 0 to 1000000"},
    {JOB_KEY(task_rows), COUNT, "0", 0, 1e12, "a whole number up to 10^12"},
    {JOB_KEY(whole), SIZE, "0", 0, TERA, "a size of up to 1T, like 512K or 100M"},
};

static const struct {
    enum type type;
    const char *suffix;
    double factor;
} UNITS[] = {
    {NUMBER, "", 1},
    {TIME, "", PG_SECOND},
    {TIME, "ms", PG_MS},
    {TIME, "s", PG_SECOND},
    {TIME, "m", DAY / 24 / 60},
    {TIME, "h", DAY / 24},
    {TIME, "d", DAY},
    {SIZE, "", 1},
    {SIZE, "K", 0x1p10},
    {SIZE, "M", 0x1p20},
    {SIZE, "G", 0x1p30},
    {SIZE, "T", TERA},
};

static bool parse(enum type type, const char *text, double *value)
{
    if (type == COUNT) {
        uint64_t count = 0;
        const bool exact = pg_text_to_count(text, &count) && count <= UINT64_C(1) << 53;
        *value = (double)count;
        return exact;
    }
    const size_t digits = strspn(text, "0123456789.eE+-");
    if (pg_number_parse(text, digits, PG_DOUBLE, value) != PG_NUMBER_OK)
        return false;
    for (size_t i = 0; i < PG_COUNT(UNITS); i++) {
        if (UNITS[i].type == type && strcmp(UNITS[i].suffix, text + digits) == 0) {
            *value *= UNITS[i].factor;
            return true;
        }
    }
    return false;
}

static bool set_key(struct pg_scenario *scenario, const struct key *key, const char *text)
{
    void *field = (char *)scenario + key->offset;
    double value;
    if (!parse(key->type, text, &value) || !(value >= key->least && value <= key->most))
        return false;
    if (key->type == NUMBER)
        *(double *)field = value;
    else if (key->type == TIME)
        *(pg_time *)field = llround(value);
    else
        *(uint64_t *)field = (uint64_t)llround(value);
    return true;
}

struct pg_scenario pg_scenario_defaults(void)
{
    struct pg_scenario scenario = {0};
    for (size_t i = 0; i < PG_COUNT(KEYS); i++) {
        const bool valid = set_key(&scenario, &KEYS[i], KEYS[i].preset);
        assert(valid);
    }
    return scenario;
}

/* The length of the element's name with its dot, or 0 for a key of <scenario> itself. */
static size_t prefix_length(const char *key)
{
    const char *dot = strchr(key, '.');
    return dot ? (size_t)(dot - key) + 1 : 0;
}

static bool have_same_element(const char *a, const char *b)
{
    return prefix_length(a) == prefix_length(b) && strncmp(a, b, prefix_length(a)) == 0;
}

bool pg_scenario_has_element(const char *name, struct pg_error *error)
{
    struct pg_buf known = {0};
    bool found = false;
    for (size_t i = 1; i < PG_COUNT(KEYS); i++) {
        if (have_same_element(KEYS[i].name, KEYS[i - 1].name))
            continue;
        const size_t length = prefix_length(KEYS[i].name) - 1;
        found |= strlen(name) == length && strncmp(KEYS[i].name, name, length) == 0;
        pg_buf_printf(&known, "%s%.*s", known.size ? ", " : "", (int)length, KEYS[i].name);
    }
    if (!found)
        pg_error_set(error, PG_BAD_INPUT, "unknown element <%s>; a scenario may hold %s", name,
                     pg_buf_text(&known));
    pg_buf_free(&known);
    return found;
}

static bool refuse_key(const char *name, struct pg_error *error)
{
    struct pg_buf known = {0};
    for (size_t i = 0; i < PG_COUNT(KEYS); i++)
        if (have_same_element(KEYS[i].name, name))
            pg_buf_printf(&known, "%s%s", known.size ? ", " : "", KEYS[i].name);
    if (known.size) {
        pg_error_set(error, PG_BAD_INPUT, "unknown key '%s'; use one of %s", name,
                     pg_buf_text(&known));
    } else {
        pg_buf_add(&known, name, prefix_length(name) - 1);
        pg_scenario_has_element(pg_buf_text(&known), error);
    }
    pg_buf_free(&known);
    return false;
}

bool pg_scenario_set(struct pg_scenario *scenario, const char *key, const char *value,
                     struct pg_error *error)
{
    for (size_t i = 0; i < PG_COUNT(KEYS); i++)
        if (strcmp(KEYS[i].name, key) == 0)
            return set_key(scenario, &KEYS[i], value) ||
                   pg_fail(error, PG_BAD_INPUT, "%s cannot be '%s': give %s", key, value,
                           KEYS[i].wanted);
    return refuse_key(key, error);
}

/* NULL if there is none. */
static const char *contradiction(const struct pg_scenario *s)
{
    const struct pg_sim_job_config *job = &s->job.config;
    if (s->routers.cone + s->routers.symmetric > 1)
        return "routers.cone and routers.symmetric add up to more than 1";
    if (s->churn.goodbyes + s->churn.power_cuts > 1)
        return "churn.goodbyes and churn.power_cuts add up to more than 1";
    if (s->network.latency_min > s->network.latency_max)
        return "network.latency_min is above network.latency_max";
    if (s->devices.speed_min > s->devices.speed_max)
        return "devices.speed_min is above devices.speed_max";
    if (s->lookups.count && s->lookups.start >= s->duration)
        return "lookups.start is not within the duration";
    if (s->partition.length && s->partition.start >= s->duration)
        return "partition.start is not within the duration";
    if (job->rows && s->job.start >= s->duration)
        return "job.start is not within the duration";
    if (job->rows && pg_sim_job_chunks(job) > CHUNKS_MAX)
        return "the job would have more than 2^26 chunks; lower job.rows, or raise job.task_rows";
    return NULL;
}

bool pg_scenario_check(const struct pg_scenario *scenario, struct pg_error *error)
{
    const char *fault = contradiction(scenario);
    return !fault || pg_fail(error, PG_BAD_INPUT, "%s", fault);
}
