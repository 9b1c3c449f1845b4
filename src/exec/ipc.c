#include "exec/ipc.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(PG_IPC_FILES_MAX * sizeof(int))];
};

bool pg_ipc_send(int fd, enum pg_ipc_kind kind, struct pg_bytes body,
                 const struct pg_ipc_files *files)
{
    uint8_t first = (uint8_t)kind;
    struct iovec parts[] = {{&first, 1}, {(void *)body.data, body.size}};
    struct msghdr header = {.msg_iov = parts, .msg_iovlen = 2};
    union control control;
    if (files && files->count) {
        const size_t size = files->count * sizeof(int);
        memset(&control, 0, sizeof control);
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.room + CMSG_LEN(0), files->fds, size);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool pg_ipc_reply(enum pg_ipc_kind kind, struct pg_bytes head, struct pg_bytes body)
{
    uint8_t first = (uint8_t)kind;
    const struct iovec parts[] = {
        {&first, 1}, {(void *)head.data, head.size}, {(void *)body.data, body.size}};
    return TEMP_FAILURE_RETRY(writev(PG_IPC_FD, parts, 3)) >= 0;
}

enum pg_ipc_receipt pg_ipc_receive(int fd, bool wait, struct pg_ipc_message *message,
                                   struct pg_ipc_files *files)
{
    union control control;
    struct iovec part = {message->packet, PG_IPC_MAX};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    if (files) {
        header.msg_control = &control;
        header.msg_controllen = sizeof control;
    }
    /* ECONNRESET says that the other end left some of our messages unread. It is reported once,
     * ahead of that end's last words. */
    ssize_t size = 0;
    do
        size = recvmsg(fd, &header, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));
    while (size < 0 && (errno == EINTR || errno == ECONNRESET));
    if (size < 0 && errno == EAGAIN)
        return PG_IPC_NOTHING_YET;
    if (size <= 0 || (header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)))
        return PG_IPC_CLOSED;

    if (files) {
        const size_t bytes = header.msg_controllen ? control.header.cmsg_len - CMSG_LEN(0) : 0;
        memcpy(files->fds, control.room + CMSG_LEN(0), bytes);
        files->count = bytes / sizeof(int);
    }
    message->packet[size] = '\0';
    message->kind = (enum pg_ipc_kind)message->packet[0];
    message->body = (struct pg_bytes){message->packet + 1, (size_t)size - 1};
    return PG_IPC_RECEIVED;
}

bool pg_ipc_take(struct pg_bytes *body, void *to, size_t size)
{
    if (body->size < size)
        return false;
    memcpy(to, body->data, size);
    body->data += size;
    body->size -= size;
    return true;
}

void pg_ipc_files_close(struct pg_ipc_files *files)
{
    while (files->count)
        close(files->fds[--files->count]);
}
