#include "node/host/control_client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "node/host/control.h"
#include "node/host/json.h"
#include "table/file.h"

bool pg_control_connect(const char *home, int *fd, struct pg_error *error)
{
    const int home_fd = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const struct sockaddr_un address = pg_control_address(home_fd);
    *fd = home_fd < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool connected =
        *fd >= 0 && connect(*fd, (const struct sockaddr *)&address, sizeof address) == 0;
    const bool known = connected || errno == ENOENT || errno == ECONNREFUSED ||
                       pg_fail_errno(error, PG_FAILED, "cannot reach the node in %s", home);
    if (home_fd >= 0)
        close(home_fd);
    if (!connected && *fd >= 0) {
        close(*fd);
        *fd = -1;
    }
    return known;
}

/* The files go with the first byte. */
static bool send_line(int fd, const struct pg_buf *line, const struct pg_files *files)
{
    _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof files->fds)] = {0};
    struct iovec first = {line->data, 1};
    struct msghdr message = {.msg_iov = &first, .msg_iovlen = 1};
    if (files && files->count) {
        const size_t size = files->count * sizeof(int);
        struct cmsghdr *header = (struct cmsghdr *)room;
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), files->fds, size);
        message.msg_control = room;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL) == 1 &&
           pg_file_write(fd, line->data + 1, line->size - 1);
}

static bool read_answers(FILE *stream, struct pg_watcher watcher, struct pg_error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool accepted = true;
    while (accepted && getline(&line, &capacity, stream) > 0) {
        json_t *answer = json_loads(line, 0, NULL);
        const bool users_fault = pg_json_integer(answer, "status") == PG_BAD_INPUT;
        if (json_object_get(answer, "error"))
            accepted = pg_fail(error, users_fault ? PG_BAD_INPUT : PG_FAILED, "%s",
                               pg_json_string(answer, "error"));
        else if (answer)
            watcher.tell(watcher.context, answer);
        json_decref(answer);
    }
    free(line);
    return accepted;
}

bool pg_control_call(int fd, json_t *request, const struct pg_files *files,
                     struct pg_watcher watcher, struct pg_error *error)
{
    struct pg_buf line = {0};
    json_object_set_new(request, "version", json_integer(PG_CONTROL_VERSION));
    pg_json_add_line(&line, request);
    json_decref(request);

    FILE *stream = send_line(fd, &line, files) ? fdopen(fd, "r") : NULL;
    const bool called = stream ? read_answers(stream, watcher, error)
                               : pg_fail_errno(error, PG_FAILED, "cannot talk to the node");
    if (stream)
        fclose(stream);
    else
        close(fd);
    pg_buf_free(&line);
    return called;
}
