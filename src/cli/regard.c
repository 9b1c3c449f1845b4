/* `trust`, `ban` and `forgive`. */
#include <stdio.h>

#include "cli/ask.h"
#include "cli/command.h"

static void show(const json_t *peer)
{
    const char *now = "is neither trusted nor banned: it gets work, and its results are checked";
    if (json_is_true(json_object_get(peer, "trusted")))
        now = "is trusted: its results are not checked, and it may referee";
    if (json_is_true(json_object_get(peer, "banned")))
        now = "is banned: this node gives it no work, and does none for it";
    printf("%s (%.*s) %s\n", pg_json_string(peer, "name"), PG_ID_SHORT_DIGITS,
           pg_json_string(peer, "id"), now);
}

static bool ask(const char *command, const struct pg_args *args, struct pg_error *error)
{
    json_t *request = pg_question(command);
    json_object_set_new(request, "peer", pg_json_text(args->operands.items[0]));
    return pg_ask(args, request, show, NULL, error);
}

static bool trust(const struct pg_args *args, struct pg_error *error)
{
    return ask("trust", args, error);
}

static bool ban(const struct pg_args *args, struct pg_error *error)
{
    return ask("ban", args, error);
}

static bool forgive(const struct pg_args *args, struct pg_error *error)
{
    return ask("forgive", args, error);
}

const struct pg_command pg_command_trust = {
    .name = "trust",
    .operands = "PEER",
    .summary = "Take a peer's results unchecked, and let it referee. By name or id.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = pg_json_flags,
    .run = trust,
};

const struct pg_command pg_command_ban = {
    .name = "ban",
    .operands = "PEER",
    .summary = "Give a peer no work, and do none for it.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = pg_json_flags,
    .run = ban,
};

const struct pg_command pg_command_forgive = {
    .name = "forgive",
    .operands = "PEER",
    .summary = "Lift a ban, or end trust: the peer is checked like any other.",
    .least_operands = 1,
    .most_operands = 1,
    .flags = pg_json_flags,
    .run = forgive,
};
