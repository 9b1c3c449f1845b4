/* The message decoder and every handler behind it. Three real cores join and run a job, and the
 * input says which of their messages to damage, and how. Then it is sent as a message itself. */
#include "mock_swarm.h"

enum { EDIT_SIZE = 3 }; /* messages to let pass, where, and the new byte */

struct edits {
    struct pg_bytes left;
    unsigned passed;
};

static void damage(void *context, struct pg_buf *message)
{
    struct edits *edits = context;
    while (edits->left.size >= EDIT_SIZE && edits->passed >= edits->left.data[0] && message->size) {
        message->data[edits->left.data[1] % message->size] = edits->left.data[2];
        edits->left = (struct pg_bytes){edits->left.data + EDIT_SIZE, edits->left.size - EDIT_SIZE};
        edits->passed = 0;
    }
    edits->passed++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct edits edits = {.left = {data, size}};
    struct mock_swarm *swarm = mock_swarm_new();
    struct mock_host *hosts = swarm->hosts;
    swarm->tamper = damage;
    swarm->tamper_context = &edits;

    const struct pg_address nowhere = mock_address(7);
    mock_start(&hosts[0]);
    mock_join(&hosts[1], 0);
    mock_join(&hosts[2], 0);
    mock_step(&hosts[2],
              (struct pg_event){
                  .kind = PG_EVENT_LISTENING, .addresses = &nowhere, .count = 1, .flag = true});
    mock_run_for(swarm, 50 * PG_MS);
    mock_submit(&hosts[0], (struct mock_job_options){.chunks = 200, .whole_size = 2 << 20});
    mock_step(
        &hosts[1],
        (struct pg_event){.kind = PG_EVENT_PING, .peer = hosts[2].config.identity.id, .size = 9});
    mock_run_for(swarm, 300 * PG_MS);

    mock_forge_bytes(&hosts[1], &hosts[0], (struct pg_bytes){data, size}, size % 2);
    mock_forge_bytes(&hosts[0], &hosts[1], (struct pg_bytes){data, size}, 0);
    mock_run_for(swarm, 15 * PG_SECOND);
    mock_swarm_free(swarm);
    return 0;
}
