#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/library.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "node/host/control_client.h"
#include "node/host/home.h"
#include "node/host/lone.h"
#include "node/host/workers.h"
#include "table/file.h"

/* Those that are no rule of the job. pg_spec_flag() has the rest. */
static const struct pg_spec_flag FLAGS[] = {
    {"local", NULL, "use only this machine"},
    {"remote", NULL, "use only other peers, and wait if there are none"},
    {"device", "NAME|INDEX", "the device to use on this machine"},
    {"peers", "A,B", "use only these members, by name or id; repeatable"},
    {"require", "KEY=VALUE", "use only such devices: vendor, name, type, double or memory"},
    {"scheduler", "NAME", "the heuristic that divides the rows, or `eager`; default hybrid"},
    {"detach", NULL, "print the job's id once other peers hold it, and return; see `fetch`"},
    {"timeout", "SECONDS", "fail the job after this long"},
    {"max-launch", "SECONDS", "with no node: stop a kernel that shows no progress; default 600"},
    {"report", "FILE", "write the job's report as JSON"},
    {"print-job", NULL, "print the job as XML and stop"},
    {0},
};

struct run {
    const struct pg_args *args;
    struct pg_request request;
    pg_time launch_limit;
    int node; /* the control socket, or -1 to run alone */
    char *scratch_dir;
    PG_VEC(struct pg_output *) outputs;
    struct pg_output *report;
    struct pg_progress progress;
};

static bool is_rule(const char *name)
{
    for (size_t i = 0; pg_spec_flag(i); i++)
        if (strcmp(pg_spec_flag(i)->name, name) == 0)
            return true;
    return false;
}

static struct pg_spec *spec_of(const char *const *operands, size_t count, struct pg_error *error)
{
    const char *first = operands[0], *extension = strrchr(first, '.');
    const bool xml = extension && strcasecmp(extension, ".xml") == 0;
    if (pg_library_is_meant(first))
        return pg_library_job_on(first, operands + 1, count - 1, error);
    if (extension && (strcasecmp(extension, ".csv") == 0 || strcasecmp(extension, ".npy") == 0))
        pg_error_set(error, PG_BAD_INPUT, "the kernel comes first: peergrid run KERNEL.cl %s",
                     first);
    else if (xml && count > 1)
        pg_error_set(error, PG_BAD_INPUT, "unexpected '%s': %s names its own tables", operands[1],
                     first);
    else if (count > 2)
        pg_error_set(error, PG_BAD_INPUT,
                     "unexpected '%s': %s takes one table; give others with --whole ARG=FILE",
                     operands[2], first);
    else
        return xml ? pg_spec_from_xml(first, error)
                   : pg_spec_from_kernel(first, count > 1 ? operands[1] : NULL, error);
    return NULL;
}

static bool read_spec(struct run *run, struct pg_error *error)
{
    const struct pg_args *args = run->args;
    struct pg_spec *spec = spec_of(args->operands.items, args->operands.count, error);
    run->request.spec = spec;
    PG_EACH (given, args->flags)
        if (spec && is_rule(given->name) && !pg_spec_apply(spec, given->name, given->value, error))
            return false;
    return spec != NULL;
}

/* All the values of a flag, with commas between. An empty one must not pass for the default. */
static bool join_values(const struct pg_args *args, const char *name, struct pg_buf *list,
                        struct pg_error *error)
{
    PG_EACH (given, args->flags) {
        if (strcmp(given->name, name) != 0)
            continue;
        if (!given->value[0])
            return pg_fail(error, PG_BAD_INPUT, "--%s is empty", name);
        pg_buf_printf(list, "%s%s", list->size ? "," : "", given->value);
    }
    return true;
}

static bool read_terms(const struct pg_args *args, struct pg_terms *terms, struct pg_error *error)
{
    const char *scheduler = pg_args_get(args, "scheduler");
    struct pg_buf peers = {0}, require = {0};
    const bool read = join_values(args, "peers", &peers, error) &&
                      join_values(args, "require", &require, error) &&
                      pg_terms_set(terms, scheduler ? scheduler : "", pg_buf_text(&peers),
                                   pg_buf_text(&require), error);
    pg_buf_free(&peers);
    pg_buf_free(&require);
    return read;
}

static bool read_placement(struct run *run, struct pg_error *error)
{
    const struct pg_args *args = run->args;
    struct pg_request *request = &run->request;
    request->local = pg_args_get(args, "local");
    request->remote = pg_args_get(args, "remote");
    request->device = pg_strdup(pg_args_get(args, "device"));
    request->detach = pg_args_get(args, "detach");
    request->folder = getcwd(NULL, 0);
    if (!request->folder)
        request->folder = pg_strdup(".");
    if (request->detach && request->local)
        return pg_fail(error, PG_BAD_INPUT, "give --local or --detach, not both");
    if (request->detach && pg_args_get(args, "report"))
        return pg_fail(error, PG_BAD_INPUT, "with --detach, give --report to `peergrid fetch`");
    if (request->local && request->remote)
        return pg_fail(error, PG_BAD_INPUT, "give --local or --remote, not both");
    if (request->local && pg_args_get(args, "peers"))
        return pg_fail(error, PG_BAD_INPUT, "give --local or --peers, not both");
    return read_terms(args, &request->terms, error) &&
           pg_args_seconds(args, "timeout", &request->timeout, error) &&
           pg_args_seconds(args, "max-launch", &run->launch_limit, error);
}

static bool print_job(const struct run *run)
{
    struct pg_buf xml = {0};
    pg_spec_print(run->request.spec, &xml);
    fputs(pg_buf_text(&xml), stdout);
    pg_buf_free(&xml);
    return true;
}

static bool load_program(struct run *run, struct pg_error *error)
{
    struct pg_program program;
    if (!pg_spec_load_program(run->request.spec, &program, error))
        return false;
    pg_program_encode(&program, &run->request.program);
    pg_program_free(&program);
    return true;
}

static bool add_file(struct run *run, int fd, const char *path, struct pg_error *error)
{
    struct pg_files *files = &run->request.files;
    if (fd < 0)
        return pg_fail_errno(error, PG_FAILED, "cannot keep %s open in %s", path, run->scratch_dir);
    files->fds[files->count++] = fd;
    return true;
}

/* A table is read twice, first to count its rows, so a pipe is copied to disk. */
static bool spool_input(struct run *run, int fd, const char *name, struct pg_error *error)
{
    const int copy = pg_file_temporary(run->scratch_dir);
    return add_file(run, copy, name, error) &&
           (pg_file_copy(fd, copy) ||
            pg_fail_errno(error, PG_FAILED, "cannot copy %s to %s", name, run->scratch_dir));
}

static bool open_input(struct run *run, const char *path, struct pg_error *error)
{
    const bool standard = strcmp(path, "-") == 0;
    const char *name = standard ? "standard input" : path;
    const int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return pg_fail_errno(error, PG_BAD_INPUT, "cannot read %s", name);
    if (S_ISREG(status.st_mode) && status.st_size > 0 && lseek(fd, 0, SEEK_CUR) == 0)
        return add_file(run, fd, name, error);

    const bool spooled =
        S_ISDIR(status.st_mode)
            ? pg_fail(error, PG_BAD_INPUT, "cannot read %s: it is a folder, not a file", name)
            : spool_input(run, fd, name, error);
    close(fd);
    return spooled;
}

static bool is_distinct(const struct run *run, const struct pg_output *output, const char *path,
                        struct pg_error *error)
{
    PG_EACH (other, run->outputs)
        if (pg_output_clashes(*other, output))
            return pg_fail(error, PG_BAD_INPUT,
                           "%s is named for two outputs; give each a file of its own", path);
    return true;
}

/* A node is given no pipe, so that no slow reader can hold up its threads. The outputs of a
 * detached job are only tried, so that a mistake shows now and not at `fetch`. */
static bool open_output(struct run *run, const char *path, struct pg_error *error)
{
    struct pg_output *output = pg_output_open(path, run->node < 0 ? NULL : run->scratch_dir, error);
    if (!output)
        return false;
    const bool distinct = is_distinct(run, output, path, error);
    PG_PUSH(run->outputs, output);
    return distinct &&
           (run->request.detach ||
            add_file(run, fcntl(pg_output_fd(output), F_DUPFD_CLOEXEC, 0), path, error));
}

static bool open_files(struct run *run, struct pg_error *error)
{
    const char *path;
    run->scratch_dir = pg_home_folder(run->args->home, "tmp", error);
    if (!run->scratch_dir)
        return false;
    for (size_t i = 0; (path = pg_spec_input(run->request.spec, i)); i++)
        if (!open_input(run, path, error))
            return false;
    for (size_t i = 0; (path = pg_spec_output(run->request.spec, i)); i++)
        if (!open_output(run, path, error))
            return false;
    path = pg_args_get(run->args, "report");
    run->report = path ? pg_output_open(path, NULL, error) : NULL;
    return !path || (run->report && is_distinct(run, run->report, path, error));
}

static bool find_node(struct run *run, struct pg_error *error)
{
    const char *home = run->args->home;
    if (!pg_control_connect(home, &run->node, error))
        return false;
    const char *flag = run->request.detach           ? "--detach"
                       : run->request.remote         ? "--remote"
                       : run->request.terms.peers[0] ? "--peers"
                                                     : NULL;
    if (run->node < 0 && flag)
        return pg_fail(error, PG_BAD_INPUT, "%s needs a swarm, but " PG_NO_NODE, flag, home);
    return true;
}

static bool call_host(struct run *run, struct pg_error *error)
{
    const bool streams = run->node < 0 && strcmp(pg_spec_output(run->request.spec, 0), "-") == 0;
    const struct pg_watcher watcher =
        pg_progress_start(&run->progress, pg_args_get(run->args, "quiet"), streams);
    if (run->node < 0)
        return pg_lone_run(run->args->home, &run->request, run->launch_limit, watcher, error);

    const int node = run->node;
    run->node = -1;
    return pg_control_call(node, pg_request_pack(&run->request), &run->request.files, watcher,
                           error) &&
           (run->progress.held || pg_progress_has_ended(&run->progress, run->args->home, error));
}

/* The host keeps the time limit, and says more when it passes. The alarm is for a host that
 * cannot: a node that is stopped, or a merger that waits on a pipe that nobody reads. */
static bool execute(struct run *run, struct pg_error *error)
{
    if (run->request.timeout)
        alarm((unsigned)PG_MIN(run->request.timeout / PG_SECOND + 3, INT32_MAX));
    const bool ended = call_host(run, error);
    alarm(0);
    return ended;
}

/* A job that is done before anyone holds it is as good as held: its output is in the home. */
static bool announce(const struct run *run, struct pg_error *error)
{
    if (!run->progress.held && !pg_progress_conclude(&run->progress, NULL, error))
        return false;
    puts(pg_id_hex(&run->progress.job).text);
    if (!pg_args_get(run->args, "quiet"))
        pg_log("%s; `peergrid fetch %s` gets its output",
               run->progress.held ? "other members hold the job" : "the job is done already",
               pg_id_short(&run->progress.job).text);
    return true;
}

/* The report goes first, so that failing to write it spoils no output. */
static bool conclude(const struct run *run, struct pg_error *error)
{
    if (run->request.detach)
        return announce(run, error);
    if (!pg_progress_conclude(&run->progress, run->report, error))
        return false;
    PG_EACH (output, run->outputs)
        if (!pg_output_publish(*output, error))
            return false;
    pg_progress_sum_up(&run->progress);
    return true;
}

static bool run_job(const struct pg_args *args, struct pg_error *error)
{
    struct run run = {.args = args, .launch_limit = PG_DEFAULT_LAUNCH_LIMIT, .node = -1};
    pg_output_exit_on_signals();
    bool done = read_spec(&run, error) && read_placement(&run, error);
    if (done && pg_args_get(args, "print-job"))
        done = print_job(&run);
    else if (done)
        done = load_program(&run, error) && find_node(&run, error) && open_files(&run, error) &&
               execute(&run, error) && conclude(&run, error);

    if (run.node >= 0)
        close(run.node);
    PG_EACH (output, run.outputs)
        pg_output_close(*output);
    free(run.outputs.items);
    pg_output_close(run.report);
    json_decref(run.progress.report);
    pg_request_free(&run.request);
    free(run.scratch_dir);
    return done;
}

const struct pg_command pg_command_run = {
    .name = "run",
    .operands = "KERNEL.cl|KERNEL.cu [DATA.csv|DATA.npy|-] | JOB.xml | NAME [TABLE...]",
    .summary = "Run a kernel over a table: on the swarm if this home has a node, or else here.",
    .least_operands = 1,
    .most_operands = 1 + PG_SPEC_FILES_MAX,
    .flags = FLAGS,
    .more_flags = pg_spec_flag,
    .run = run_job,
};
