#include "node/core/card.h"

#include "base/text.h"
#include "node/core/member.h"
#include "node/core/peers.h"
#include "node/core/publisher.h"
#include "node/core/reach.h"

enum { DAY_MINUTES = 24 * 60 };

uint64_t pg_card_next_sequence(struct pg_node *node)
{
    return (uint64_t)node->config.starts << 32 | (uint32_t)++node->self.sequence;
}

static PgMsgDevice describe_device(const struct pg_device *device, unsigned index)
{
    PgMsgDevice described = PG_MSG_DEVICE__INIT;
    described.index = index;
    described.name = (char *)device->name;
    described.vendor = (char *)device->vendor;
    described.is_gpu = device->is_gpu;
    described.has_double = device->has_double;
    described.compute_units = device->compute_units;
    described.has_languages = device->languages > 1;
    described.languages = device->languages;
    described.mhz = device->mhz;
    described.memory = device->memory;
    return described;
}

static struct pg_donated read_device(const PgMsgDevice *described)
{
    struct pg_donated donated = {.index = described->index,
                                 .device = {.is_gpu = described->is_gpu,
                                            .has_double = described->has_double,
                                            .compute_units = described->compute_units,
                                            .languages = described->languages,
                                            .mhz = described->mhz,
                                            .memory = described->memory}};
    pg_text_copy_line(donated.device.name, PG_DEVICE_TEXT_MAX, described->name);
    pg_text_copy_line(donated.device.vendor, PG_DEVICE_TEXT_MAX, described->vendor);
    return donated;
}

static void write_card(struct pg_node *node, size_t load, struct pg_buf *out)
{
    struct pg_peer *self = &node->self;
    struct pg_buf relays = {0};
    for (size_t i = 0; i < self->relay_count; i++)
        pg_dht_contact_pack(&self->relays[i], PG_SCOPE_MACHINE, &relays);

    struct pg_address_fields addresses;
    PgMsgDevice devices[PG_DEVICES_MAX], *listed[PG_DEVICES_MAX];
    PgMsgCard card = PG_MSG_CARD__INIT;
    card.name = self->contact.name;
    card.n_addresses = self->contact.address_count;
    card.addresses = pg_fields_of_addresses(self->contact.addresses, card.n_addresses, &addresses);
    card.relays = pg_field_of(relays.data, relays.size);
    card.load = (uint32_t)load;
    card.has_offers_from = card.has_offers_until =
        node->config.hours.from != node->config.hours.until;
    card.offers_from = node->config.hours.from;
    card.offers_until = node->config.hours.until;
    card.has_paused = card.paused = node->config.donated && !pg_on_offer(node);
    card.devices = listed;
    for (unsigned i = 0; i < node->config.device_count; i++) {
        devices[i] = describe_device(&node->config.devices[i], i);
        if (pg_on_offer(node) >> i & 1)
            listed[card.n_devices++] = &devices[i];
    }
    out->size = pg_msg_card__pack(&card, pg_buf_reserve(out, pg_msg_card__get_packed_size(&card)));
    pg_buf_free(&relays);
}

struct pg_bytes pg_card_own(struct pg_node *node)
{
    struct pg_peer *self = &node->self;
    const size_t load = pg_node_donor_status(node).seats;
    if (self->record.size && load == node->signed_load)
        return pg_buf_bytes(&self->record);

    struct pg_buf card = {0};
    write_card(node, load, &card);
    const struct pg_record record = {.kind = PG_RECORD_PEER,
                                     .key = self->contact.id,
                                     .sequence = pg_card_next_sequence(node),
                                     .body = pg_buf_bytes(&card)};
    self->record.size = 0;
    pg_record_sign(&record, &node->config.identity, &node->config.crypto, &self->record);
    node->signed_load = load;
    pg_buf_free(&card);
    return pg_buf_bytes(&self->record);
}

void pg_card_announce(struct pg_node *node)
{
    node->self.record.size = 0;
    const struct pg_bytes own = pg_card_own(node);
    PgMsgRecord record = PG_MSG_RECORD__INIT;
    record.record = pg_field_of(own.data, own.size);
    PG_EACH (peer, node->peers)
        pg_send(node, *peer, PG_MESSAGE(RECORD, record, &record));
    pg_publisher_hurry(node);
}

/* An address that this node has dialled itself stays first, whatever the record says. */
static void read_addresses(struct pg_peer *peer, const PgMsgCard *card, enum pg_scope scope)
{
    peer->dialable = (struct pg_dht_contact){.id = peer->contact.id};
    peer->contact.address_count = 0;
    if (peer->link && peer->initiator && peer->route == PG_ROUTE_DIRECT) {
        pg_dht_contact_add(&peer->dialable, &peer->remote);
        pg_contact_add_address(&peer->contact, &peer->remote);
    }
    for (size_t i = 0; i < card->n_addresses; i++) {
        struct pg_address address;
        if (!pg_field_address(card->addresses[i], &address) || pg_address_scope(&address) < scope)
            continue;
        pg_dht_contact_add(&peer->dialable, &address);
        pg_contact_add_address(&peer->contact, &address);
    }
}

static void read_relays(const struct pg_node *node, struct pg_peer *peer, const PgMsgCard *card,
                        enum pg_scope scope)
{
    struct pg_bytes packed = pg_field_bytes(card->relays);
    peer->is_client = false;
    for (peer->relay_count = 0; peer->relay_count < PG_RELAYS_MAX; peer->relay_count++) {
        struct pg_dht_contact *relay = &peer->relays[peer->relay_count];
        if (!pg_dht_contact_unpack(&packed, scope, relay))
            break;
        peer->is_client |= pg_id_equal(&relay->id, &node->self.contact.id);
    }
}

static void read_card(struct pg_node *node, struct pg_peer *peer, const PgMsgCard *card,
                      enum pg_scope scope)
{
    const struct pg_contact before = peer->contact;
    pg_text_copy_line(peer->contact.name, PG_NAME_MAX, card->name);
    if (!peer->contact.name[0])
        pg_text_copy_line(peer->contact.name, PG_NAME_MAX, pg_id_short(&peer->contact.id).text);
    peer->contact.left = false;
    read_addresses(peer, card, scope);
    read_relays(node, peer, card, scope);

    if (!peer->online)
        peer->told.busy = card->load > 0;
    peer->paused = card->paused;
    peer->hours =
        (struct pg_hours){card->offers_from % DAY_MINUTES, card->offers_until % DAY_MINUTES};
    peer->device_count = PG_MIN(card->n_devices, PG_DEVICES_MAX);
    peer->devices = pg_resize(peer->devices, peer->device_count, sizeof *peer->devices);
    for (size_t i = 0; i < peer->device_count; i++)
        peer->devices[i] = read_device(card->devices[i]);
    if (memcmp(&before, &peer->contact, sizeof before) != 0)
        pg_peer_remember(node, peer);
}

struct pg_peer *pg_card_learn(struct pg_node *node, struct pg_bytes encoded,
                              const struct pg_peer *from)
{
    struct pg_record record;
    if (!pg_record_open(encoded, &node->config.crypto, &record) || record.kind != PG_RECORD_PEER)
        return NULL;
    struct pg_peer *peer = pg_peers_add(node, &record.author);
    if (!peer || (peer != from && (peer->online || record.sequence <= peer->sequence)))
        return peer;
    PgMsgCard *card = pg_msg_card__unpack(NULL, record.body.size, record.body.data);
    if (!card)
        return NULL;

    read_card(node, peer, card, pg_peer_scope(from));
    pg_msg_card__free_unpacked(card, NULL);
    peer->sequence = record.sequence;
    peer->record.size = 0;
    pg_buf_add(&peer->record, encoded.data, encoded.size);
    pg_reach_has_news(peer);
    pg_peer_changed(node, peer);
    return peer;
}

void pg_card_on_record(struct pg_node *node, struct pg_incoming *in)
{
    if (pg_card_learn(node, pg_field_bytes(in->message->record->record), in->from) == in->from)
        pg_member_heard(node, in->from);
}
