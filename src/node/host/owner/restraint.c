#include "node/host/owner/restraint.h"

#include <math.h>
#include <stdio.h>

enum { COOLING_DEGREES = 5 };

/* A script may run one program after another. */
#define RIVAL_PAUSE (5 * PG_SECOND)

bool pg_waits_for_idleness(const struct pg_owner_policy *policy,
                           const struct pg_desktop_reading *desktop)
{
    return policy->when == PG_WHEN_IDLE || (policy->when == PG_WHEN_UNSAID && desktop->exists);
}

static void remember(struct pg_restraint *restraint, const struct pg_owner_policy *policy,
                     const struct pg_device_reading *reading, pg_time now)
{
    const double cap = policy->max_temperature;
    if (cap == 0 || reading->celsius <= cap - COOLING_DEGREES)
        restraint->is_cooling = false;
    else if (reading->celsius >= cap)
        restraint->is_cooling = true;

    if (reading->rival[0])
        restraint->rival_seen_at = now;
    if (reading->rival[0] || now >= restraint->rival_seen_at + RIVAL_PAUSE)
        memcpy(restraint->rival, reading->rival, sizeof restraint->rival);
}

static enum pg_cause cause_of(const struct pg_restraint *restraint,
                              const struct pg_owner_policy *policy,
                              const struct pg_situation *situation, size_t device)
{
    const double celsius = situation->hardware.devices[device].celsius;
    const struct pg_desktop_reading *desktop = &situation->desktop;
    const bool waits = pg_waits_for_idleness(policy, desktop);
    const bool applies[] = {
        [PG_CAUSE_PAUSE] = situation->is_paused,
        [PG_CAUSE_HOURS] = situation->is_out_of_hours,
        [PG_CAUSE_SLEEP] = desktop->sleeping,
        [PG_CAUSE_NEW_DEVICES] = situation->has_new_devices,
        [PG_CAUSE_BATTERY] = situation->hardware.on_battery && !policy->on_battery,
        [PG_CAUSE_IN_USE] = waits && desktop->source && desktop->idle < policy->idle_after,
        [PG_CAUSE_MAYBE_IN_USE] = waits && !desktop->source,
        [PG_CAUSE_UNSEEN] = situation->hardware.unseen >> device & 1,
        [PG_CAUSE_RIVAL] = restraint->rival[0] && !policy->beside_others,
        [PG_CAUSE_HEAT] = restraint->is_cooling && !isnan(celsius),
        [PG_CAUSE_MAYBE_HEAT] = policy->max_temperature && isnan(celsius),
    };
    for (size_t cause = 0; cause < PG_COUNT(applies); cause++)
        if (applies[cause])
            return (enum pg_cause)cause;
    return PG_CAUSE_NONE;
}

static void explain(struct pg_restraint *restraint, const struct pg_owner_policy *policy,
                    const struct pg_desktop_reading *desktop, double celsius)
{
    static const char *const plain[] = {
        [PG_CAUSE_NONE] = "",
        [PG_CAUSE_PAUSE] = "its owner has paused it; `peergrid resume` ends that",
        [PG_CAUSE_HOURS] = "it is outside its --hours",
        [PG_CAUSE_SLEEP] = "the machine is going to sleep",
        [PG_CAUSE_NEW_DEVICES] =
            "the machine's devices have changed, and work on them must end first",
        [PG_CAUSE_BATTERY] = "the machine is on battery; --on-battery donates all the same",
        [PG_CAUSE_MAYBE_IN_USE] =
            ("it cannot tell whether the machine is idle, so it takes it to be "
             "in use; --when always donates all the same"),
        [PG_CAUSE_UNSEEN] = "it is about to see whether the GPU is free",
        [PG_CAUSE_MAYBE_HEAT] = "it cannot read the temperature that --max-temperature caps",
    };
    char *to = restraint->reason;
    const size_t size = sizeof restraint->reason;
    if (restraint->cause == PG_CAUSE_IN_USE && desktop->is_hint)
        snprintf(to, size, "the machine is in use, by the word of %s", desktop->source);
    else if (restraint->cause == PG_CAUSE_IN_USE)
        snprintf(to, size,
                 "the machine is in use, by the word of %s; it waits for %g s of idleness",
                 desktop->source, pg_seconds(policy->idle_after));
    else if (restraint->cause == PG_CAUSE_RIVAL)
        snprintf(to, size, "%s is using the GPU; --beside-others donates all the same",
                 restraint->rival);
    else if (restraint->cause == PG_CAUSE_HEAT)
        snprintf(to, size,
                 "its temperature is %.0f C, and has reached the cap of %u; it waits for %u",
                 celsius, policy->max_temperature, policy->max_temperature - COOLING_DEGREES);
    else
        snprintf(to, size, "%s", plain[restraint->cause]);
}

void pg_restraint_update(struct pg_restraint *restraint, const struct pg_owner_policy *policy,
                         const struct pg_situation *situation, size_t device, pg_time now)
{
    const struct pg_device_reading *reading = &situation->hardware.devices[device];
    remember(restraint, policy, reading, now);
    if (!restraint->cause)
        restraint->since = now;
    restraint->cause = cause_of(restraint, policy, situation, device);
    explain(restraint, policy, &situation->desktop, reading->celsius);
}
