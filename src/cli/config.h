/* cli/config.h: config.xml in the home, whose keys are the flags of `node`. */
#ifndef PG_CLI_CONFIG_H
#define PG_CLI_CONFIG_H

#include "cli/args.h"

struct pg_setting {
    const char *name; /* as in the table of flags */
    char *value;      /* "" for a switch that is on; one that is off is left out */
    long line;
};

struct pg_config {
    char *path;
    PG_VEC(struct pg_setting) settings;
};

/* A missing file has no settings. Free it even after a failure. */
bool pg_config_read(const char *home, const struct pg_spec_flag *flags, struct pg_config *config,
                    struct pg_error *error);
void pg_config_free(struct pg_config *config);

#endif
