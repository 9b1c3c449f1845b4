/* cli/args.h: a command line, read against its command's table of flags. */
#ifndef PG_CLI_ARGS_H
#define PG_CLI_ARGS_H

#include "base/alloc.h"
#include "base/error.h"
#include "base/time.h"
#include "job/spec.h"

struct pg_args;

struct pg_command {
    const char *name, *operands, *summary;
    size_t least_operands, most_operands;
    const struct pg_spec_flag *flags;                       /* ends with an empty one; or NULL */
    const struct pg_spec_flag *(*more_flags)(size_t index); /* or NULL */
    bool (*run)(const struct pg_args *args, struct pg_error *error);
};

struct pg_given {
    const char *name;  /* as in the table */
    const char *value; /* "" for a flag that takes none */
};

/* Borrows from argv. */
struct pg_args {
    PG_VEC(struct pg_given) flags; /* in the order given */
    PG_VEC(const char *) operands;
    char *home; /* owned; set by main() */
};

/* Flags and operands may be mixed. "--flag=value", "-o FILE" and "--" work as usual. */
bool pg_args_parse(const struct pg_command *command, char **words, struct pg_args *args,
                   struct pg_error *error);
void pg_args_free(struct pg_args *args);

/* The value last given for the flag, or NULL if it was not given. */
const char *pg_args_get(const struct pg_args *args, const char *name);

/* Each leaves its result alone if the flag was not given. A size is like 512M or 2GiB. */
bool pg_args_count(const struct pg_args *args, const char *name, uint64_t least, uint64_t most,
                   uint64_t *count, struct pg_error *error);
bool pg_args_seconds(const struct pg_args *args, const char *name, pg_time *duration,
                     struct pg_error *error);
bool pg_args_size(const struct pg_args *args, const char *name, uint64_t least, uint64_t *bytes,
                  struct pg_error *error);

void pg_args_print_help(const struct pg_command *command);

#endif
