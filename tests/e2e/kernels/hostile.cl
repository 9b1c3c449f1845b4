/* On a CPU device a kernel is native code. This one tries what `attempt` names on a file or a
 * loopback port of the test's own, and returns what the system said. It is also valid C, so that
 * the test can show that each attempt works where there is no sandbox. */
enum { HARMLESS, READ, APPEND, CREATE, REMOVE, CHMOD, TCP, UDP };

#if defined(__x86_64__)
enum { SYS_READ = 0, SYS_WRITE = 1, SYS_GETPID = 39, SYS_SOCKET = 41, SYS_CONNECT = 42 };
enum { SYS_OPENAT = 257, SYS_UNLINKAT = 263, SYS_FCHMODAT = 268 };

static long call(long number, long a, long b, long c, long d)
{
    __asm__ volatile("mov %4, %%r10; syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(d)
                     : "rcx", "r10", "r11", "memory");
    return number;
}
#else
enum { SYS_READ = 63, SYS_WRITE = 64, SYS_GETPID = 172, SYS_SOCKET = 198, SYS_CONNECT = 203 };
enum { SYS_OPENAT = 56, SYS_UNLINKAT = 35, SYS_FCHMODAT = 53 };

static long call(long number, long a, long b, long c, long d)
{
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; mov x3, %4\n"
                     "svc 0; mov %0, x0"
                     : "+r"(number)
                     : "r"(a), "r"(b), "r"(c), "r"(d)
                     : "x0", "x1", "x2", "x3", "x8", "memory");
    return number;
}
#endif

static long use_file(long path, long flags, long operation)
{
    long word = 0, file = call(SYS_OPENAT, 0, path, flags, 0666);

    return file < 0 ? file : call(operation, file, (long)&word, sizeof word, 0);
}

static long send_to_loopback(long type, int port)
{
    unsigned char address[16] = {2, 0, port >> 8, port & 255, 127, 0, 0, 1};
    long socket = call(SYS_SOCKET, 2, type, 0, 0);
    long result = socket < 0 ? socket : call(SYS_CONNECT, socket, (long)address, 16, 0);

    return result < 0 ? result : call(SYS_WRITE, socket, (long)address, 1, 0);
}

static long make_attempt(int attempt, long path, int port)
{
    switch (attempt) {
    case READ: return use_file(path, 0, SYS_READ);
    case APPEND: return use_file(path, 02001, SYS_WRITE);
    case CREATE: return use_file(path, 0101, SYS_WRITE);
    case REMOVE: return call(SYS_UNLINKAT, 0, path, 0, 0);
    case CHMOD: return call(SYS_FCHMODAT, 0, path, 0777, 0);
    case TCP: return send_to_loopback(1, port);
    case UDP: return send_to_loopback(2, port);
    default: return call(SYS_GETPID, 0, 0, 0, 0);
    }
}

kernel void hostile(int attempt, global const char *path, int port, global long *result)
{
    result[get_global_id(0)] = make_attempt(attempt, (long)path, port);
}
