#include "job/policy.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"

enum { VOTERS_MAX = 99 };

static const char *const NAMES[PG_POLICY_M_FIRST] = {"off", "auto", "strict", "credibility",
                                                     "groups"};

bool pg_policy_parse(const char *name, struct pg_policy *policy)
{
    uint64_t voters = 0;
    size_t kind = 0;
    while (kind < PG_COUNT(NAMES) && strcmp(NAMES[kind], name) != 0)
        kind++;
    if (kind == PG_POLICY_M_FIRST &&
        (strncmp(name, "m=", 2) != 0 || !pg_text_to_count(name + 2, &voters) || voters < 1 ||
         voters > VOTERS_MAX))
        return false;
    policy->kind = (enum pg_policy_kind)kind;
    policy->voters = (unsigned)voters;
    return true;
}

struct pg_policy_name pg_policy_name(const struct pg_policy *policy)
{
    struct pg_policy_name name;
    if (policy->kind == PG_POLICY_M_FIRST)
        snprintf(name.text, sizeof name.text, "m=%u", policy->voters);
    else
        snprintf(name.text, sizeof name.text, "%s", NAMES[policy->kind]);
    return name;
}
