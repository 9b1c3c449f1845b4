/* cli/ask.h: one question to the node of this home. */
#ifndef PG_CLI_ASK_H
#define PG_CLI_ASK_H

#include "cli/args.h"
#include "node/host/json.h"

/* The flags of a command whose only one is --json. */
extern const struct pg_spec_flag pg_json_flags[];

/* Send `request`, which is released, and print the result: as JSON with --json, or else by
 * `show`. With no node running, `otherwise` stands for the result, or if NULL that is an error. */
bool pg_ask(const struct pg_args *args, json_t *request, void (*show)(const json_t *result),
            const char *otherwise, struct pg_error *error);

/* Likewise, but the request is borrowed, and the result is put in `*result`, which was NULL. */
bool pg_ask_for(const char *home, json_t *request, const char *otherwise, json_t **result,
                struct pg_error *error);

static inline json_t *pg_question(const char *command)
{
    return json_pack("{ss}", "command", command);
}

#endif
