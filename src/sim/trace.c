#include "sim/trace.h"

#include <inttypes.h>
#include <math.h>

const char *const PG_TRACE_NAMES[PG_TRACE_FILES] = {"scenario.xml", "hosts.csv", "jobs.csv",
                                                    "tasks.csv"};

enum { SCENARIO, HOSTS, JOBS, TASKS };
enum { FITTING_ROUNDS = 20 };

/* Bytes a second, for a line that kept its device busy and so showed no limit. */
static const double AMPLE = 0x1p30;

/* A device that computed for less than this part of the time that it had tasks was kept waiting. */
static const double BUSY = 0.8;

struct device {
    const struct pg_observation *first;
    double speed, work, on_device;
    double occupied; /* seconds for which it had a task */
    pg_time free_at;
    double bytes_in, bytes_out, round_trip, tasks, errors;
};

struct job {
    const struct pg_observation *first;
    double row_cost, work, all_rows;
    double rows /* of the tasks that were finished */, bytes_in, bytes_out;
};

struct task {
    const struct pg_observation *seen;
    size_t device, job;
};

struct trace {
    PG_VEC(struct device) devices;
    PG_VEC(struct job) jobs;
    PG_VEC(struct task) tasks;
    pg_time from, until;
};

static bool was_accepted(const struct pg_observation *seen)
{
    return seen->accepted_at != PG_NEVER;
}

static size_t device_of(struct trace *trace, const struct pg_observation *seen)
{
    for (size_t i = 0; i < trace->devices.count; i++) {
        const struct pg_observation *first = trace->devices.items[i].first;
        if (pg_id_equal(&first->peer, &seen->peer) && first->device_index == seen->device_index)
            return i;
    }
    PG_PUSH(trace->devices, (struct device){.first = seen, .speed = 1});
    return trace->devices.count - 1;
}

static size_t job_of(struct trace *trace, const struct pg_observation *seen)
{
    for (size_t i = trace->jobs.count; i-- > 0;)
        if (pg_id_equal(&trace->jobs.items[i].first->job, &seen->job))
            return i;
    PG_PUSH(trace->jobs, (struct job){.first = seen});
    return trace->jobs.count - 1;
}

static void add(struct trace *trace, const struct pg_observation *seen)
{
    const struct task task = {seen, device_of(trace, seen), job_of(trace, seen)};
    struct device *device = &trace->devices.items[task.device];
    struct job *job = &trace->jobs.items[task.job];
    PG_PUSH(trace->tasks, task);
    trace->from = PG_MIN(trace->from, seen->created_at);
    device->tasks += seen->fate != PG_FATE_CANCELLED;
    device->errors += seen->fate == PG_FATE_FAILED || seen->fate == PG_FATE_REJECTED;
    device->round_trip = seen->round_trip;
    job->all_rows += (double)seen->rows;
    if (!was_accepted(seen))
        return;
    trace->until = PG_MAX(trace->until, seen->accepted_at);
    device->on_device += pg_seconds(PG_MAX(seen->on_device, 1));
    device->occupied += pg_seconds(seen->received_at - PG_MAX(seen->sent_at, device->free_at));
    device->free_at = seen->received_at;
    device->bytes_in += (double)seen->bytes_in;
    device->bytes_out += (double)seen->bytes_out;
    job->rows += (double)seen->rows;
    job->bytes_in += (double)seen->bytes_in;
    job->bytes_out += (double)seen->bytes_out;
}

/* A task's time is its rows times its job's cost over its device's speed. Each of the two unknowns
 * follows from the other, so they are improved by turns. */
static void fit_once(struct trace *trace)
{
    PG_EACH (job, trace->jobs)
        job->work = 0;
    PG_EACH (device, trace->devices)
        device->work = 0;
    PG_EACH (task, trace->tasks)
        if (was_accepted(task->seen))
            trace->jobs.items[task->job].work += pg_seconds(PG_MAX(task->seen->on_device, 1)) *
                                                 trace->devices.items[task->device].speed;
    PG_EACH (job, trace->jobs)
        job->row_cost = job->work / fmax(job->rows, 1);
    PG_EACH (task, trace->tasks)
        if (was_accepted(task->seen))
            trace->devices.items[task->device].work +=
                (double)task->seen->rows * trace->jobs.items[task->job].row_cost;
    PG_EACH (device, trace->devices)
        device->speed = device->work > 0 ? device->work / device->on_device : 0;
}

static double within(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static double line_rate(const struct device *device, double bytes)
{
    const bool limited =
        device->on_device < BUSY * device->occupied && bytes / device->tasks >= 64 << 10;
    return limited ? within(bytes / device->occupied, 1024, AMPLE) : AMPLE;
}

static bool is_host(const struct device *device)
{
    return !device->first->own && device->speed > 0;
}

/* A peer's devices are the hosts of one owner. Returns how many hosts there are. */
static size_t write_hosts(const struct trace *trace, struct pg_buf *out)
{
    size_t hosts = 0;
    pg_buf_add_text(out, "owner,share,speed,error,latency,download,upload\n");
    for (size_t owner = 0; owner < trace->devices.count; owner++) {
        const struct pg_id *peer = &trace->devices.items[owner].first->peer;
        for (size_t i = 0; i < trace->devices.count; i++) {
            const struct device *device = &trace->devices.items[i];
            if (!pg_id_equal(&device->first->peer, peer))
                continue;
            if (i < owner)
                break;
            if (!is_host(device))
                continue;
            hosts++;
            pg_buf_printf(out, "%zu,1,%.6f,%.4f,%.6f,%.0f,%.0f\n", owner + 1,
                          within(device->speed, 1e-3, 1e6), device->errors / device->tasks,
                          within(device->round_trip / 2, 1e-6, 10),
                          line_rate(device, device->bytes_in),
                          line_rate(device, device->bytes_out));
        }
    }
    if (hosts == 0) /* a swarm has a founder */
        pg_buf_add_text(out, "1,0,,,,,\n");
    return PG_MAX(hosts, 1);
}

static void write_jobs(const struct trace *trace, struct pg_buf *out)
{
    pg_buf_add_text(out, "start,rows,row_cost,row_bytes,result_bytes,task_rows,chunk_rows\n");
    PG_EACH (job, trace->jobs) {
        const struct pg_observation *first = job->first;
        if (job->rows > 0)
            pg_buf_printf(out, "%.6f,%.0f,%.6e,%.0f,%.0f,%" PRIu64 ",%" PRIu64 "\n",
                          pg_seconds(first->created_at - trace->from), job->all_rows,
                          fmin(job->row_cost, 1e6), within(job->bytes_in / job->rows, 1, 0x1p20),
                          within(job->bytes_out / job->rows, 1, 0x1p20),
                          first->fixed ? first->chunk_rows : 0, first->chunk_rows);
    }
}

static void add_time(struct pg_buf *out, pg_time time, pg_time from)
{
    pg_buf_add_text(out, ",");
    if (time != PG_NEVER)
        pg_buf_printf(out, "%.6f", pg_seconds(time - from));
}

static void write_tasks(const struct trace *trace, struct pg_buf *out)
{
    static const char *const FATES[] = {"delivered", "late", "failed", "rejected", "cancelled"};
    pg_buf_add_text(out, "job,peer,device,fate,rows,bytes_in,bytes_out,rating,reliability,"
                         "created,sent,received,accepted,on_device\n");
    PG_EACH (task, trace->tasks) {
        const struct pg_observation *seen = task->seen;
        pg_buf_printf(out, "%s,%s,%u,%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.0f,%.4f",
                      pg_id_short(&seen->job).text, pg_id_short(&seen->peer).text,
                      seen->device_index, FATES[seen->fate], seen->rows, seen->bytes_in,
                      seen->bytes_out, seen->rating, seen->reliability);
        add_time(out, seen->created_at, trace->from);
        add_time(out, seen->sent_at, trace->from);
        add_time(out, seen->received_at, trace->from);
        add_time(out, seen->accepted_at, trace->from);
        add_time(out, seen->on_device, 0);
        pg_buf_add_text(out, "\n");
    }
}

/* The replay has ten times as long as the real run took, and stops when its jobs are done. */
static void write_scenario(const struct trace *trace, size_t hosts, struct pg_buf *out)
{
    double own_speed = 0;
    PG_EACH (device, trace->devices)
        own_speed += device->first->own ? device->speed : 0;
    pg_buf_printf(out,
                  "<scenario version=\"1\" hosts=\"%zu\" join=\"1m\" settle=\"1m\" "
                  "duration=\"%.0f\">\n"
                  "  <network latency_min=\"0.001ms\" latency_max=\"0.001ms\" upload=\"1G\" "
                  "download=\"1G\"/>\n"
                  "  <group name=\"peers\" trace=\"%s\"/>\n"
                  "  <application name=\"replay\" trace=\"%s\" speed=\"%.6f\" build=\"1ms\"/>\n"
                  "</scenario>\n",
                  hosts, fmin(10 * pg_seconds(trace->until - trace->from) + 60, 3e8),
                  PG_TRACE_NAMES[HOSTS], PG_TRACE_NAMES[JOBS], fmin(own_speed, 1e6));
}

void pg_trace_export(const struct pg_observation *observations, size_t count,
                     struct pg_buf texts[PG_TRACE_FILES])
{
    struct trace trace = {.from = PG_NEVER};
    for (size_t i = 0; i < count; i++)
        add(&trace, &observations[i]);
    for (int round = 0; round < FITTING_ROUNDS; round++)
        fit_once(&trace);
    write_scenario(&trace, write_hosts(&trace, &texts[HOSTS]), &texts[SCENARIO]);
    write_jobs(&trace, &texts[JOBS]);
    write_tasks(&trace, &texts[TASKS]);
    free(trace.devices.items);
    free(trace.jobs.items);
    free(trace.tasks.items);
}
