/* What a host stores: the peers that it remembers, what it thinks of them, and blobs. */
#include "sim/job.h"
#include "sim/logs.h"

const struct pg_error PG_SIM_DISK_FULL = {PG_FAILED, "no space is left on its disk"};
static const struct pg_error WRONG_HASH = {PG_FAILED, "its bytes do not match its name"};

void pg_sim_fill_disk(struct pg_sim_host *host, bool full)
{
    host->disk.full = full;
}

uint64_t pg_sim_blob_fingerprint(const struct pg_id *id)
{
    uint64_t fingerprint;
    memcpy(&fingerprint, id->bytes, sizeof fingerprint);
    return fingerprint;
}

static struct pg_sim_blob *find_blob(const struct pg_sim_disk *disk, const struct pg_id *id)
{
    PG_EACH (blob, disk->blobs)
        if (pg_id_equal(&blob->id, id))
            return blob;
    return NULL;
}

uint64_t pg_sim_blob_size(const struct pg_sim_host *host, const struct pg_id *id)
{
    const struct pg_sim_blob *blob = find_blob(&host->disk, id);
    return blob ? blob->size : pg_sim_job_blob_size(host, id);
}

static void store_blob(struct pg_sim_host *host, const struct pg_action *action)
{
    const struct pg_sim_payload *payload = action->payload;
    const bool intact = payload->fingerprint == pg_sim_blob_fingerprint(&action->id);
    const struct pg_error *error = host->disk.full ? &PG_SIM_DISK_FULL
                                   : intact        ? NULL
                                                   : &WRONG_HASH;
    if (!error && !find_blob(&host->disk, &action->id))
        PG_PUSH(host->disk.blobs, (struct pg_sim_blob){action->id, payload->size});
    pg_sim_post(host, pg_sim_handling_time(payload->size),
                (struct pg_event){.kind = PG_EVENT_BLOB_STORED,
                                  .id = action->id,
                                  .peer = action->peer,
                                  .size = payload->size,
                                  .error = error,
                                  .flag = error == &WRONG_HASH});
}

static void remove_blob(struct pg_sim_disk *disk, const struct pg_id *id)
{
    const struct pg_sim_blob *blob = find_blob(disk, id);
    if (blob)
        PG_REMOVE(disk->blobs, (size_t)(blob - disk->blobs.items));
}

static struct pg_sim_contact *find_peer(const struct pg_sim_disk *disk, const struct pg_id *id)
{
    struct pg_sim_contact *known = NULL;
    do
        known = pg_index_find(&disk->peers_by_id, pg_index_key(id), known);
    while (known && !pg_id_equal(&known->contact.id, id));
    return known;
}

static void remember_peer(struct pg_sim_disk *disk, const struct pg_contact *contact)
{
    struct pg_sim_contact *known = find_peer(disk, &contact->id);
    if (!known) {
        known = pg_alloc(1, sizeof *known);
        known->place = disk->peers.count;
        PG_PUSH(disk->peers, known);
        pg_index_add(&disk->peers_by_id, pg_index_key(&contact->id), known);
    }
    known->contact = *contact;
}

static void forget_peer(struct pg_sim_disk *disk, const struct pg_id *id)
{
    struct pg_sim_contact *known = find_peer(disk, id);
    if (!known)
        return;
    struct pg_sim_contact *last = disk->peers.items[--disk->peers.count];
    disk->peers.items[last->place = known->place] = last;
    pg_index_remove(&disk->peers_by_id, pg_index_key(id), known);
    free(known);
}

static void remember_model(struct pg_sim_disk *disk, struct pg_action *action)
{
    free(disk->model);
    disk->model = action->model;
    action->model = NULL;
}

static void remember_repute(struct pg_sim_host *host, const struct pg_repute *repute)
{
    struct pg_sim_disk *disk = &host->disk;
    size_t index = 0;
    while (index < disk->reputes.count && !pg_id_equal(&disk->reputes.items[index].id, &repute->id))
        index++;
    if (index == disk->reputes.count)
        PG_PUSH(disk->reputes, (struct pg_repute){0});
    if (repute->regard == PG_REGARD_CAUGHT &&
        disk->reputes.items[index].regard != PG_REGARD_CAUGHT && host->sim->on_ban.tell)
        host->sim->on_ban.tell(host->sim->on_ban.context, &repute->id);
    disk->reputes.items[index] = *repute;
}

void pg_sim_recall_repute(struct pg_sim_host *host, const struct pg_sim_host *peer,
                          struct pg_repute repute)
{
    repute.id = *pg_sim_id(peer);
    remember_repute(host, &repute);
    pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_REPUTE_RECALLED, .repute = &repute});
}

void pg_sim_regard(struct pg_sim_host *host, const struct pg_sim_host *peer, enum pg_regard regard)
{
    pg_sim_step(
        host, &(struct pg_event){
                  .kind = PG_EVENT_REGARD, .peer = *pg_sim_id(peer), .text = "", .number = regard});
}

void pg_sim_disk_perform(struct pg_sim_host *host, struct pg_action *action)
{
    if (action->kind == PG_ACTION_REMEMBER_PEER)
        remember_peer(&host->disk, action->contact);
    else if (action->kind == PG_ACTION_FORGET_PEER)
        forget_peer(&host->disk, &action->id);
    else if (action->kind == PG_ACTION_REMEMBER_MODEL)
        remember_model(&host->disk, action);
    else if (action->kind == PG_ACTION_REMEMBER_REPUTE)
        remember_repute(host, action->repute);
    else if (action->kind == PG_ACTION_STORE_BLOB)
        store_blob(host, action);
    else
        remove_blob(&host->disk, &action->id);
}

/* From copies, since the node may change what is stored as it hears of it. */
void pg_sim_disk_recall(struct pg_sim_host *host)
{
    const struct pg_sim_disk disk = host->disk;
    struct pg_contact *peers = pg_alloc(disk.peers.count, sizeof *peers);
    struct pg_sim_blob *blobs = pg_memdup(disk.blobs.items, disk.blobs.count * sizeof *blobs);
    for (size_t i = 0; i < disk.peers.count; i++)
        peers[i] = disk.peers.items[i]->contact;
    if (disk.model)
        pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_MODEL_RECALLED, .model = disk.model});
    PG_EACH (repute, disk.reputes)
        pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_REPUTE_RECALLED, .repute = repute});
    for (size_t i = 0; i < disk.peers.count; i++)
        pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_PEER_RECALLED, .contact = &peers[i]});
    for (size_t i = 0; i < disk.blobs.count; i++)
        pg_sim_step(host, &(struct pg_event){.kind = PG_EVENT_BLOB_RECALLED,
                                             .id = blobs[i].id,
                                             .size = blobs[i].size});
    free(peers);
    free(blobs);
    PG_EACH (job, host->disk.shelved)
        pg_sim_job_resume(*job);
    host->disk.shelved.count = 0;
    pg_sim_logs_recall(host);
}

void pg_sim_disk_erase(struct pg_sim_host *host)
{
    PG_EACH (known, host->disk.peers)
        free(*known);
    pg_index_free(&host->disk.peers_by_id);
    pg_sim_logs_erase(host);
    free(host->disk.shelved.items);
    free(host->disk.model);
    free(host->disk.reputes.items);
    free(host->disk.peers.items);
    free(host->disk.blobs.items);
    host->disk = (struct pg_sim_disk){.identity = host->disk.identity};
}
