#include <stdio.h>
#include <sys/resource.h>

#include "base/text.h"
#include "cli/command.h"
#include "node/host/daemon.h"
#include "node/host/hours.h"
#include "node/host/interfaces.h"
#include "node/host/workers.h"

#define DEFAULT_DISK (UINT64_C(10) << 30)
#define DEFAULT_RELAY (UINT64_C(10) << 20)

enum { MOST_CONNECTIONS = 10000, MOST_DAYS = 3650 };

static const struct pg_spec_flag FLAGS[] = {
    {"join", "INVITATION", "join the swarm of this line from `peergrid invite`"},
    {"listen", "HOST:PORT", "default all addresses, port 7468; port 0 picks one"},
    {"advertise", "HOST:PORT", "where others should dial, if not where it listens"},
    {"name", "NAME", "what others see; remembered; default the machine's name"},
    {"max-connections", "N", "to peers at once; idle ones are closed first; default 256"},
    {"max-relay", "SIZE", "bytes a second passed on for peers behind routers; default 10M"},
    {"no-donate", NULL, "submit jobs, but run nobody else's"},
    {"device", "NAME|INDEX", "a device to use; repeatable; default every GPU, or else the CPU"},
    {"hours", "FROM-UNTIL", "donate only between these local times, like 18:00-08:00"},
    {"max-memory", "SIZE", "for one task; default half of the machine's"},
    {"max-disk", "SIZE", "for peers' programs, whole tables and held jobs; default 10G"},
    {"keep-days", "N", "for which results wait to be fetched; default 7"},
    {"max-launch", "SECONDS", "stop a kernel that shows no progress for this long; default 600"},
    {"unsafe-no-sandbox", NULL, "donate even where peers' kernels cannot be confined"},
    {0},
};

static bool resolve(const char *flag, const char *text, struct pg_address *address,
                    struct pg_error *error)
{
    return pg_address_resolve(text, address, error) ||
           pg_fail(error, error->status, "--%s: %s", flag, error->text);
}

static bool read_advertise(const char *text, struct pg_address *address, struct pg_error *error)
{
    return resolve("advertise", text, address, error) &&
           (pg_address_is_dialable(address) ||
            pg_fail(error, PG_BAD_INPUT, "--advertise %s: nobody could dial that address", text));
}

static bool read_devices(const struct pg_args *args, struct pg_daemon_options *options,
                         struct pg_error *error)
{
    PG_EACH (given, args->flags) {
        if (strcmp(given->name, "device") != 0)
            continue;
        if (options->device_count == PG_DEVICES_MAX)
            return pg_fail(error, PG_BAD_INPUT, "--device: at most %d can be used", PG_DEVICES_MAX);
        options->devices[options->device_count++] = given->value;
    }
    return true;
}

static bool read_connections(const struct pg_args *args, struct pg_daemon_options *options,
                             struct pg_error *error)
{
    const char *text = pg_args_get(args, "max-connections");
    uint64_t count = options->max_connections;
    if (text && (!pg_text_to_count(text, &count) || count < PG_LEAST_CONNECTIONS ||
                 count > MOST_CONNECTIONS))
        return pg_fail(error, PG_BAD_INPUT, "--max-connections %s: give a number from %d to %d",
                       text, PG_LEAST_CONNECTIONS, MOST_CONNECTIONS);
    options->max_connections = count;
    return true;
}

static bool read_keep_days(const struct pg_args *args, struct pg_daemon_options *options,
                           struct pg_error *error)
{
    const char *text = pg_args_get(args, "keep-days");
    uint64_t days = 0;
    if (text && (!pg_text_to_count(text, &days) || days < 1 || days > MOST_DAYS))
        return pg_fail(error, PG_BAD_INPUT, "--keep-days %s: give a number from 1 to %d", text,
                       MOST_DAYS);
    options->keeps_for = text ? (pg_time)days * 24 * 3600 * PG_SECOND : PG_DEFAULT_KEEP;
    return true;
}

/* Links, handshakes and payloads each take a descriptor, and the usual soft limit is 1024. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 65536) {
        limit.rlim_cur = PG_MIN(limit.rlim_max, 65536);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool read_invitation(const char *text, struct pg_invitation *invitation,
                            struct pg_error *error)
{
    if (text[0] != '@')
        return pg_invitation_parse(text, invitation, error);
    char line[4096] = "";
    FILE *file = fopen(text + 1, "re");
    if (!file)
        return pg_fail_errno(error, PG_BAD_INPUT, "--join: cannot read %s", text + 1);
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    return pg_invitation_parse(line, invitation, error);
}

static bool run(const struct pg_args *args, struct pg_error *error)
{
    const char *listen = pg_args_get(args, "listen"), *advertise = pg_args_get(args, "advertise");
    const char *join = pg_args_get(args, "join"), *hours = pg_args_get(args, "hours");
    struct pg_address advertised;
    struct pg_invitation invitation;
    struct pg_daemon_options options = {.home = args->home,
                                        .name = pg_args_get(args, "name"),
                                        .listen.port = PG_DEFAULT_PORT,
                                        .advertise = advertise ? &advertised : NULL,
                                        .invitation = join ? &invitation : NULL,
                                        .donate = !pg_args_get(args, "no-donate"),
                                        .no_sandbox = pg_args_get(args, "unsafe-no-sandbox"),
                                        .max_memory = pg_host_default_memory(),
                                        .max_disk = DEFAULT_DISK,
                                        .max_relay = DEFAULT_RELAY,
                                        .max_connections = PG_DEFAULT_CONNECTIONS,
                                        .launch_limit = PG_DEFAULT_LAUNCH_LIMIT};
    if (options.name && (!options.name[0] || strlen(options.name) >= PG_NAME_MAX))
        return pg_fail(error, PG_BAD_INPUT, "--name: give 1 to %d bytes", PG_NAME_MAX - 1);
    allow_many_files();
    return (!listen || resolve("listen", listen, &options.listen, error)) &&
           (!advertise || read_advertise(advertise, &advertised, error)) &&
           (!join || read_invitation(join, &invitation, error)) &&
           (!hours || pg_hours_parse(hours, &options.hours, error)) &&
           read_devices(args, &options, error) &&
           pg_args_size(args, "max-memory", 16 << 20, &options.max_memory, error) &&
           pg_args_size(args, "max-disk", 1 << 20, &options.max_disk, error) &&
           pg_args_size(args, "max-relay", 64 << 10, &options.max_relay, error) &&
           read_connections(args, &options, error) && read_keep_days(args, &options, error) &&
           pg_args_seconds(args, "max-launch", &options.launch_limit, error) &&
           pg_daemon_run(&options, error);
}

const struct pg_command pg_command_node = {
    .name = "node",
    .operands = "",
    .summary = "Found, join or rejoin a swarm, and stay in the foreground.",
    .flags = FLAGS,
    .run = run,
};
