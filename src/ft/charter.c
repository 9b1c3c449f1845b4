#include "ft/charter.h"

#include "base/text.h"
#include "ft/ft.pb-c.h"
#include "job/wire.h"
#include "net/message.h"

/* `to` borrows from the last two. */
static void store_policy(const struct pg_charter *charter, Pg__Ft__Charter *to,
                         struct pg_policy_name *name, double tolerances[2 * PG_ARGS_MAX])
{
    if (charter->terms.policy.kind == PG_POLICY_OFF)
        return;
    *name = pg_policy_name(&charter->terms.policy);
    to->policy = name->text;
    to->has_epsilon = true;
    to->epsilon = charter->terms.policy.epsilon;
    to->tolerances = tolerances;
    for (size_t i = 0; i < charter->plan.launch.count; i++) {
        tolerances[to->n_tolerances++] = charter->plan.tolerances[i].rtol;
        tolerances[to->n_tolerances++] = charter->plan.tolerances[i].atol;
    }
}

static bool load_policy(const Pg__Ft__Charter *from, struct pg_charter *charter)
{
    if (!from->policy)
        return true;
    if (from->n_tolerances != 2 * charter->plan.launch.count)
        return false;
    for (size_t i = 0; i < charter->plan.launch.count; i++)
        charter->plan.tolerances[i] =
            (struct pg_tolerance){from->tolerances[2 * i], from->tolerances[2 * i + 1]};
    charter->terms.policy.epsilon = from->epsilon;
    return pg_policy_parse(from->policy, &charter->terms.policy) &&
           from->epsilon >= PG_LEAST_EPSILON && from->epsilon <= PG_MOST_EPSILON;
}

void pg_charter_encode(const struct pg_charter *charter, struct pg_buf *out)
{
    const struct pg_grid *grid = &charter->plan.grid;
    struct pg_buf signature = {0}, launch = {0};
    pg_signature_encode(&charter->signature, &signature);
    pg_launch_encode(&charter->plan.launch, &launch);

    Pg__Ft__Charter message = PG__FT__CHARTER__INIT;
    message.version = PG_WIRE_VERSION;
    message.job = pg_field_of_id(&charter->job);
    message.owner = pg_field_of_id(&charter->owner);
    message.name = (char *)charter->name;
    message.program = pg_field_of_id(&charter->program);
    message.program_size = charter->program_size;
    message.signature = pg_field_of(signature.data, signature.size);
    message.launch = pg_field_of(launch.data, launch.size);
    message.chunk_rows = grid->chunk_rows;
    message.n_chunk_lengths = grid->starts ? grid->chunks : 0;
    message.chunk_lengths = pg_alloc(message.n_chunk_lengths, sizeof(uint64_t));
    for (size_t i = 0; i < message.n_chunk_lengths; i++)
        message.chunk_lengths[i] = pg_grid_rows(grid, (struct pg_span){i, 1});
    message.fixed = grid->fixed;
    message.scheduler = (char *)charter->terms.scheduler;
    message.peers = (char *)charter->terms.peers;
    message.require = (char *)charter->terms.require;
    message.timeout = (uint64_t)charter->timeout;
    struct pg_policy_name policy;
    double tolerances[2 * PG_ARGS_MAX];
    store_policy(charter, &message, &policy, tolerances);
    pg_wire_pack(&message.base, out);
    free(message.chunk_lengths);
    pg_buf_free(&signature);
    pg_buf_free(&launch);
}

static bool load_uneven_grid(const Pg__Ft__Charter *from, const struct pg_launch *launch,
                             struct pg_grid *grid)
{
    uint64_t row = 0;
    grid->chunks = from->n_chunk_lengths;
    grid->starts = pg_alloc(grid->chunks, sizeof *grid->starts);
    for (size_t i = 0; i < grid->chunks; i++) {
        const uint64_t length = from->chunk_lengths[i];
        if (length == 0 || length > grid->rows - row ||
            !pg_launch_has_edge_at(launch, row + length))
            return false;
        grid->starts[i] = row;
        row += length;
    }
    return row == grid->rows;
}

static bool load_grid(const Pg__Ft__Charter *from, struct pg_plan *plan)
{
    const uint64_t unit = pg_launch_row_unit(&plan->launch);
    struct pg_grid *grid = &plan->grid;
    *grid = (struct pg_grid){
        .rows = plan->launch.rows, .chunk_rows = from->chunk_rows, .fixed = from->fixed};
    if (grid->rows == 0 || grid->chunk_rows == 0)
        return false;
    if (from->n_chunk_lengths)
        return load_uneven_grid(from, &plan->launch, grid);
    grid->chunks = (grid->rows - 1) / grid->chunk_rows + 1;
    return grid->chunks == 1 || grid->chunk_rows % unit == 0;
}

static bool load(const Pg__Ft__Charter *from, struct pg_charter *charter, struct pg_error *error)
{
    struct pg_plan *plan = &charter->plan;
    if (!pg_signature_decode(pg_field_bytes(from->signature), &charter->signature, error) ||
        !pg_launch_decode(pg_field_bytes(from->launch), &plan->launch, error) ||
        !pg_terms_set(&charter->terms, from->scheduler, from->peers, from->require, error))
        return false;
    if (!pg_field_id(from->job, &charter->job) || !pg_field_id(from->owner, &charter->owner) ||
        !pg_field_id(from->program, &charter->program) || from->program_size == 0 ||
        from->program_size > PG_PROGRAM_MAX || from->timeout > PG_NEVER / 2 ||
        !load_grid(from, plan) || !load_policy(from, charter))
        return pg_fail(error, PG_FAILED, "the job's description is malformed");

    pg_text_copy_line(charter->name, sizeof charter->name, from->name);
    charter->program_size = from->program_size;
    charter->timeout = (pg_time)from->timeout;
    for (size_t i = 0; i < plan->launch.count; i++) {
        const struct pg_arg *arg = &plan->launch.args[i];
        if (arg->role == PG_ROLE_WHOLE)
            PG_PUSH(plan->wholes, (struct pg_whole){arg->blob, -1, pg_arg_size(arg)});
    }
    return true;
}

struct pg_charter *pg_charter_decode(struct pg_bytes bytes, struct pg_error *error)
{
    Pg__Ft__Charter *message =
        pg_wire_unpack(&pg__ft__charter__descriptor, bytes, PG_ENTRY_MAX, error);
    if (!message)
        return NULL;
    struct pg_charter *charter = pg_alloc(1, sizeof *charter);
    const bool loaded = load(message, charter, error);
    pg_wire_free(message);
    if (loaded)
        return charter;
    pg_charter_free(charter);
    return NULL;
}

void pg_charter_free(struct pg_charter *charter)
{
    if (!charter)
        return;
    free(charter->plan.grid.starts);
    free(charter->plan.wholes.items);
    free(charter);
}

bool pg_charter_may_cut(const struct pg_charter *charter, uint64_t row)
{
    const struct pg_plan *plan = &charter->plan;
    if (row >= plan->grid.rows)
        return row == plan->grid.rows;
    if (pg_launch_keeps_chunks(&plan->launch))
        return pg_grid_start(&plan->grid, pg_grid_chunk_of(&plan->grid, row)) == row;
    return pg_launch_has_edge_at(&plan->launch, row);
}

static bool could_be_task(const struct pg_charter *charter, struct pg_range rows)
{
    const struct pg_grid *grid = &charter->plan.grid;
    return rows.first < rows.end && pg_charter_may_cut(charter, rows.first) &&
           pg_charter_may_cut(charter, rows.end) &&
           pg_grid_chunk_of(grid, rows.end - 1) - pg_grid_chunk_of(grid, rows.first) <
               PG_PIECES_MAX;
}

bool pg_charter_admits(const struct pg_charter *charter, const struct pg_entry *entry,
                       uint64_t size)
{
    const struct pg_plan *plan = &charter->plan;
    const struct pg_range rows = entry->rows, given = entry->given.rows;
    if (entry->kind == PG_ENTRY_CONVICTION)
        return size == 0;
    if (!could_be_task(charter, rows) || (pg_range_size(given) && (!could_be_task(charter, given) ||
                                                                   !pg_charter_has_input(charter))))
        return false;
    struct pg_layout layout;
    pg_grid_layout(&plan->grid, &plan->launch, rows, &layout);
    return size == (entry->kind == PG_ENTRY_INPUT ? layout.in_size : layout.out_size);
}

double pg_charter_bytes(const struct pg_charter *charter)
{
    const struct pg_plan *plan = &charter->plan;
    double bytes = 0;
    for (size_t i = 0; i < plan->launch.count; i++) {
        const struct pg_arg *arg = &plan->launch.args[i];
        const double size = (double)pg_arg_size(arg);
        if (arg->role == PG_ROLE_REDUCE)
            bytes += size * (double)plan->grid.chunks;
        else if (pg_arg_is_per_row(arg))
            bytes += size * (double)plan->grid.rows * (arg->role == PG_ROLE_IN_OUT ? 2 : 1);
    }
    return bytes;
}

bool pg_charter_has_input(const struct pg_charter *charter)
{
    const struct pg_launch *launch = &charter->plan.launch;
    for (size_t i = 0; i < launch->count; i++)
        if (launch->args[i].role == PG_ROLE_IN || launch->args[i].role == PG_ROLE_IN_OUT)
            return true;
    return false;
}

struct pg_range pg_charter_parcel(const struct pg_charter *charter, struct pg_range rows,
                                  uint64_t bytes)
{
    const struct pg_grid *grid = &charter->plan.grid;
    const double fitting = (double)bytes / (pg_charter_bytes(charter) / (double)grid->chunks + 1);
    const uint64_t chunks = (uint64_t)PG_MIN(PG_MAX(fitting, 1), PG_PIECES_MAX);
    const uint64_t end = PG_MIN(pg_grid_chunk_of(grid, rows.first) + chunks, grid->chunks);
    return (struct pg_range){rows.first, PG_MIN(rows.end, pg_grid_start(grid, end))};
}
