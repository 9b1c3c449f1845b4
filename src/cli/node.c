#include <sys/resource.h>

#include "cli/command.h"
#include "cli/config.h"
#include "cli/node_flags.h"

/* Links, handshakes and payloads each take a descriptor, and the usual soft limit is 1024. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 65536) {
        limit.rlim_cur = PG_MIN(limit.rlim_max, 65536);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* By itself, so that an error can name its line. */
static bool check_setting(const struct pg_config *config, const struct pg_setting *setting,
                          struct pg_daemon_options *scratch, struct pg_error *error)
{
    struct pg_given given = {setting->name, setting->value};
    return pg_node_flags_read(&(struct pg_args){.flags = {&given, 1, 1}}, scratch, error) ||
           pg_fail(error, error->status, "%s:%ld: %s", config->path, setting->line, error->text);
}

/* A flag on the command line replaces every setting of its name. An invitation is read only
 * at the start, since its file may be gone by now. */
static bool read_options(const struct pg_args *args, bool at_start,
                         struct pg_daemon_options *options, struct pg_error *error)
{
    struct pg_config config;
    struct pg_args merged = {.home = args->home};
    bool good = pg_config_read(args->home, pg_node_flags, &config, error);
    PG_EACH (setting, config.settings) {
        const struct pg_given given = {setting->name, setting->value};
        if (pg_args_get(args, given.name) || (!at_start && strcmp(given.name, "join") == 0))
            continue;
        good = good && check_setting(&config, setting, options, error);
        PG_PUSH(merged.flags, given);
    }
    PG_EACH (given, args->flags)
        if (at_start || strcmp(given->name, "join") != 0)
            PG_PUSH(merged.flags, *given);
    good = good && pg_node_flags_read(&merged, options, error);
    free(merged.flags.items);
    pg_config_free(&config);
    return good;
}

static bool read_again(const void *args, struct pg_daemon_options *options, struct pg_error *error)
{
    return read_options(args, false, options, error);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    struct pg_daemon_options options;
    allow_many_files();
    return read_options(args, true, &options, error) &&
           pg_daemon_run(&options, (struct pg_daemon_reloader){args, read_again}, error);
}

const struct pg_command pg_command_node = {
    .name = "node",
    .operands = "",
    .summary = "Found, join or rejoin a swarm, and stay in the foreground.",
    .flags = pg_node_flags,
    .run = run,
};
