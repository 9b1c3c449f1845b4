#include "node/host/digests.h"

/* Fewer bytes are hashed sooner than another thread wakes. */
enum { LARGE = 32 << 10 };

struct hashing {
    uv_work_t work;
    struct pg_host *host;
    struct pg_event ran;
    char *printed;
    struct pg_payload *input;
};

static void hash(uv_work_t *work)
{
    struct hashing *hashing = work->data;
    const struct pg_payload *output = hashing->ran.payload;
    hashing->ran.digests.output = pg_id_of(output->bytes, output->size);
    if (hashing->input)
        hashing->ran.digests.input = pg_id_of(hashing->input->bytes, hashing->input->size);
}

static void on_hashed(uv_work_t *work, int status)
{
    (void)status;
    struct hashing *hashing = work->data;
    hashing->ran.text = hashing->printed;
    if (hashing->host->stopping)
        pg_payload_drop(hashing->ran.payload);
    else
        pg_host_step(hashing->host, &hashing->ran);
    pg_payload_drop(hashing->input);
    free(hashing->printed);
    free(hashing);
}

void pg_digests_answer(struct pg_host *host, const struct pg_event *ran, struct pg_payload *input)
{
    struct hashing *hashing = pg_alloc(1, sizeof *hashing);
    *hashing = (struct hashing){{.data = hashing}, host, *ran, pg_strdup(ran->text), input};
    if (ran->size + (input ? input->size : 0) >= LARGE) {
        uv_queue_work(&host->loop, &hashing->work, hash, on_hashed);
        return;
    }
    hash(&hashing->work);
    on_hashed(&hashing->work, 0);
}
