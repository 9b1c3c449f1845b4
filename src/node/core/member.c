#include "node/core/member.h"

#include "base/text.h"
#include "node/core/coordinator.h"
#include "node/core/donor.h"
#include "node/core/links.h"
#include "node/core/peers.h"

#define HEARTBEAT_INTERVAL (2 * PG_SECOND)

struct pg_member {
    pg_time heartbeat_at;
    bool said_busy;
};

/* A contact's addresses as a repeated field. */
struct address_fields {
    uint8_t packed[PG_ADDRESSES_MAX][PG_ADDRESS_PACKED];
    ProtobufCBinaryData fields[PG_ADDRESSES_MAX];
};

struct pg_member *pg_member_new(void)
{
    return pg_alloc(1, sizeof(struct pg_member));
}

void pg_member_free(struct pg_member *member)
{
    free(member);
}

void pg_member_listening(struct pg_node *node, const struct pg_event *event)
{
    node->self.contact.address_count = 0;
    for (size_t i = 0; i < event->count; i++)
        pg_contact_add_address(&node->self.contact, &event->addresses[i]);
}

void pg_member_recall(struct pg_node *node, const struct pg_event *event)
{
    struct pg_peer *peer = pg_peers_add(node, &event->contact->id, false);
    if (peer)
        peer->contact = *event->contact;
}

static ProtobufCBinaryData *pack_addresses(const struct pg_contact *contact,
                                           struct address_fields *room)
{
    for (size_t i = 0; i < contact->address_count; i++) {
        pg_address_pack(&contact->addresses[i], room->packed[i]);
        room->fields[i] = pg_field_of(room->packed[i], PG_ADDRESS_PACKED);
    }
    return room->fields;
}

/* A loopback address means something only to a node on the speaker's own machine. */
static void unpack_addresses(struct pg_contact *contact, const ProtobufCBinaryData *fields,
                             size_t count, const struct pg_link *heard_on)
{
    for (size_t i = 0; i < count; i++) {
        struct pg_address address;
        if (pg_address_unpack(pg_field_bytes(fields[i]), &address) &&
            (!pg_address_is_loopback(&address) || pg_address_is_loopback(&heard_on->address)))
            pg_contact_add_address(contact, &address);
    }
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
                                            .mhz = described->mhz,
                                            .memory = described->memory}};
    pg_text_copy_line(donated.device.name, PG_DEVICE_TEXT_MAX, described->name);
    pg_text_copy_line(donated.device.vendor, PG_DEVICE_TEXT_MAX, described->vendor);
    return donated;
}

void pg_member_say_hello(struct pg_node *node, const struct pg_peer *to, bool joining)
{
    struct address_fields addresses;
    PgMsgDevice devices[PG_DEVICES_MAX], *listed[PG_DEVICES_MAX];
    PgMsgHello hello = PG_MSG_HELLO__INIT;
    hello.boot = node->self.boot;
    hello.name = node->self.contact.name;
    hello.addresses = pack_addresses(&node->self.contact, &addresses);
    hello.n_addresses = node->self.contact.address_count;
    hello.busy = node->member->said_busy;
    hello.joining = joining;
    hello.devices = listed;
    for (unsigned i = 0; i < node->config.device_count; i++) {
        devices[i] = describe_device(&node->config.devices[i], i);
        if (node->config.donated >> i & 1)
            listed[hello.n_devices++] = &devices[i];
    }
    pg_send(node, to, PG_MESSAGE(HELLO, hello, &hello));
}

/* Tell `to` of those among `peers` that are online. */
static void introduce(struct pg_node *node, const struct pg_peer *to, struct pg_peer *const *peers,
                      size_t count)
{
    struct entry {
        PgMsgContact contact;
        struct address_fields addresses;
    } *entries = pg_alloc(count, sizeof *entries);
    PgMsgMembers members = PG_MSG_MEMBERS__INIT;
    members.contacts = pg_alloc(count, sizeof(PgMsgContact *));

    for (size_t i = 0; i < count; i++) {
        if (!peers[i]->online || peers[i] == to)
            continue;
        PgMsgContact *contact = &entries[i].contact;
        pg_msg_contact__init(contact);
        contact->id = pg_field_of_id(&peers[i]->contact.id);
        contact->addresses = pack_addresses(&peers[i]->contact, &entries[i].addresses);
        contact->n_addresses = peers[i]->contact.address_count;
        members.contacts[members.n_contacts++] = contact;
    }
    if (members.n_contacts)
        pg_send(node, to, PG_MESSAGE(MEMBERS, members, &members));
    free(members.contacts);
    free(entries);
}

static void read_hello(struct pg_peer *peer, const PgMsgHello *hello, const struct pg_link *link)
{
    struct pg_contact *contact = &peer->contact;
    pg_text_copy_line(contact->name, PG_NAME_MAX, hello->name);
    if (!contact->name[0])
        pg_text_copy_line(contact->name, PG_NAME_MAX, pg_id_short(&contact->id).text);
    contact->left = false;
    contact->address_count = 0;
    if (pg_link_was_dialled(link->number))
        pg_contact_add_address(contact, &link->address);
    unpack_addresses(contact, hello->addresses, hello->n_addresses, link);

    peer->boot = hello->boot;
    peer->busy = hello->busy;
    peer->device_count = PG_MIN(hello->n_devices, PG_DEVICES_MAX);
    peer->devices = pg_resize(peer->devices, peer->device_count, sizeof *peer->devices);
    for (size_t i = 0; i < peer->device_count; i++)
        peer->devices[i] = read_device(hello->devices[i]);
}

void pg_member_on_hello(struct pg_node *node, uint64_t link, const PgMsgHello *hello)
{
    struct pg_peer *peer = pg_links_choose(node, link, hello->boot);
    if (!peer || peer->online)
        return;
    read_hello(peer, hello, pg_links_find(node, link));
    peer->online = true;
    peer->heard_at = node->now;
    pg_peers_remember(node, peer);
    pg_act_log(node, "%s (%s) is online", peer->contact.name, pg_id_short(&peer->contact.id).text);

    introduce(node, peer, node->peers.items, node->peers.count);
    if (hello->joining)
        PG_EACH (other, node->peers)
            if ((*other)->online)
                introduce(node, *other, &peer, 1);
    pg_coordinator_peer_online(node, peer);
}

/* Hearsay can displace only the less likely half of a peer's addresses. */
static void hear_of(struct pg_node *node, const PgMsgContact *heard, const struct pg_link *link)
{
    struct pg_id id;
    struct pg_peer *peer = pg_field_id(heard->id, &id) ? pg_peers_add(node, &id, true) : NULL;
    if (!peer || peer->link)
        return;
    struct pg_contact *contact = &peer->contact;
    contact->address_count = PG_MIN(contact->address_count, PG_ADDRESSES_MAX / 2);
    unpack_addresses(contact, heard->addresses, heard->n_addresses, link);
    if (contact->address_count == 0 && pg_peer_is_hearsay(peer))
        pg_peers_remove(node, peer);
    else if (peer->dial_at != PG_NEVER || contact->left)
        peer->dial_at = node->now;
}

void pg_member_on_members(struct pg_node *node, struct pg_incoming *in)
{
    const PgMsgMembers *members = in->message->members;
    const struct pg_link *link = pg_links_find(node, in->from->link);
    for (size_t i = 0; i < PG_MIN(members->n_contacts, PG_PEERS_MAX); i++)
        hear_of(node, members->contacts[i], link);
}

void pg_member_on_heartbeat(struct pg_node *node, struct pg_incoming *in)
{
    (void)node;
    in->from->busy = in->message->heartbeat->busy;
}

void pg_member_on_leave(struct pg_node *node, struct pg_incoming *in)
{
    in->from->contact.left = true;
    pg_peers_remember(node, in->from);
    pg_links_hang_up(node, in->from->link, "it has left");
}

void pg_member_lose(struct pg_node *node, struct pg_peer *peer, const char *reason)
{
    if (!peer->online)
        return;
    peer->online = peer->busy = false;
    peer->device_count = 0;
    peer->heard_at = node->now;
    if (!node->left)
        pg_act_log(node, "%s is gone: %s", peer->contact.name, reason);
    pg_coordinator_peer_lost(node, peer);
    pg_donor_peer_lost(node, peer);
}

static void tell_everyone(struct pg_node *node, const PgMsg *message)
{
    PG_EACH (peer, node->peers)
        pg_send(node, *peer, message);
}

void pg_member_say_goodbye(struct pg_node *node)
{
    PgMsgLeave leave = PG_MSG_LEAVE__INIT;
    tell_everyone(node, PG_MESSAGE(LEAVE, leave, &leave));
}

void pg_member_advance(struct pg_node *node)
{
    PgMsgHeartbeat heartbeat = PG_MSG_HEARTBEAT__INIT;
    heartbeat.busy = pg_node_donor_status(node).busy;
    if (node->now < node->member->heartbeat_at && heartbeat.busy == node->member->said_busy)
        return;
    node->member->heartbeat_at = node->now + HEARTBEAT_INTERVAL;
    node->member->said_busy = heartbeat.busy;
    tell_everyone(node, PG_MESSAGE(HEARTBEAT, heartbeat, &heartbeat));
}

pg_time pg_member_deadline(const struct pg_node *node)
{
    PG_EACH (peer, node->peers)
        if ((*peer)->link)
            return node->member->heartbeat_at;
    return PG_NEVER;
}
