#include "ft/entry.h"

#include "base/text.h"
#include "ft/ft.pb-c.h"
#include "job/wire.h"
#include "net/message.h"

void pg_entry_encode(const struct pg_entry *entry, struct pg_buf *out)
{
    Pg__Ft__Entry message = PG__FT__ENTRY__INIT;
    message.version = PG_WIRE_VERSION;
    message.kind = entry->kind;
    message.has_body = entry->kind < PG_ENTRY_INPUT;
    message.body = pg_field_of(entry->body.data, entry->body.size);
    message.has_epoch = entry->kind == PG_ENTRY_WARRANT;
    message.epoch = entry->epoch;
    message.has_idle = entry->idle > 0;
    message.idle = entry->idle;
    message.has_first = message.has_end = !message.has_body;
    message.first = entry->rows.first;
    message.end = entry->rows.end;
    if (entry->kind == PG_ENTRY_RESULT) {
        message.has_author = message.has_device_index = message.has_ends_task = true;
        message.author = pg_field_of_id(&entry->author.peer);
        message.author_name = (char *)entry->author.name;
        message.device_index = entry->author.device_index;
        message.device = (char *)entry->author.device;
        message.ends_task = entry->ends_task;
    }
    pg_wire_pack(&message.base, out);
}

static bool load_author(const Pg__Ft__Entry *from, struct pg_author *author)
{
    if (!from->author_name || !from->device || from->device_index >= PG_DEVICES_MAX)
        return false;
    author->device_index = from->device_index;
    pg_text_copy_line(author->name, sizeof author->name, from->author_name);
    pg_text_copy_line(author->device, sizeof author->device, from->device);
    return pg_field_id(from->author, &author->peer);
}

bool pg_entry_decode(struct pg_bytes bytes, struct pg_entry *entry)
{
    struct pg_error error;
    Pg__Ft__Entry *from = pg_wire_unpack(&pg__ft__entry__descriptor, bytes, PG_ENTRY_MAX, &error);
    if (!from)
        return false;
    *entry = (struct pg_entry){.kind = from->kind,
                               .epoch = from->epoch,
                               .idle = from->idle,
                               .rows = {from->first, from->end},
                               .ends_task = from->ends_task};
    const bool valid = from->kind < PG_ENTRY_RESULT ||
                       (from->kind == PG_ENTRY_RESULT && load_author(from, &entry->author));
    if (from->kind < PG_ENTRY_INPUT && from->body.len)
        pg_buf_add(&entry->body, from->body.data, from->body.len);
    pg_wire_free(from);
    return valid;
}
