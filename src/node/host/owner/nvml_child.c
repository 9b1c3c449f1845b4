/* The process that loads NVML, and answers for one PCI address at a time on its standard input. */
#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "node/host/owner/nvml.h"

/* The few parts of nvml.h that are needed, which only the CUDA toolkit has. */
enum { SUCCESS = 0, TEMPERATURE_GPU = 0, LISTED_MAX = 256 };

struct process_v2 {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct utilization {
    unsigned pid;
    unsigned long long time; /* microseconds of the wall clock */
    unsigned cores, memory, encoder, decoder;
};

struct library {
    int (*init)(void);
    int (*find)(const char *pci, void **device);
    int (*temperature)(void *device, int sensor, unsigned *celsius);
    int (*computing)(void *device, unsigned *count, struct process_v2 *processes);
    int (*utilization)(void *device, struct utilization *samples, unsigned *count,
                       unsigned long long since);
};

enum { RECENT_SECONDS = 3 };

static bool find_function(void *handle, const char *name, void *to)
{
    void *function = dlsym(handle, name);
    memcpy(to, &function, sizeof function);
    return function != NULL;
}

static bool load(struct library *nvml)
{
    void *handle = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    return handle && find_function(handle, "nvmlInit_v2", &nvml->init) &&
           find_function(handle, "nvmlDeviceGetHandleByPciBusId_v2", &nvml->find) &&
           find_function(handle, "nvmlDeviceGetTemperature", &nvml->temperature) &&
           find_function(handle, "nvmlDeviceGetComputeRunningProcesses_v2", &nvml->computing) &&
           find_function(handle, "nvmlDeviceGetProcessUtilization", &nvml->utilization) &&
           nvml->init() == SUCCESS;
}

/* Whatever has a compute context, busy or not; and whatever else keeps the cores busy. */
static void find_users(const struct library *nvml, void *device, struct pg_users *users)
{
    struct process_v2 processes[LISTED_MAX];
    struct utilization samples[LISTED_MAX];
    unsigned count = LISTED_MAX;
    if (nvml->computing(device, &count, processes) == SUCCESS)
        for (unsigned i = 0; i < count; i++)
            pg_users_add(users, (int)processes[i].pid);

    const pg_time since = (time(NULL) - RECENT_SECONDS) * PG_SECOND;
    count = LISTED_MAX;
    if (nvml->utilization(device, samples, &count, (unsigned long long)since) == SUCCESS)
        for (unsigned i = 0; i < count; i++)
            if (samples[i].cores > PG_BUSY_PERCENT && samples[i].cores <= 100)
                pg_users_add(users, (int)samples[i].pid);
}

int pg_nvml_main(void)
{
    struct library nvml;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid(); /* the terminal's signals are for the node */
    if (!load(&nvml))
        _exit(1);
    for (char pci[PG_PCI_TEXT_MAX + 1] = ""; recv(STDIN_FILENO, pci, PG_PCI_TEXT_MAX, 0) > 0;) {
        struct pg_nvml_reading reading = {.celsius = NAN};
        void *device = NULL;
        unsigned celsius = 0;
        if (nvml.find(pci, &device) == SUCCESS) {
            if (nvml.temperature(device, TEMPERATURE_GPU, &celsius) == SUCCESS)
                reading.celsius = celsius;
            find_users(&nvml, device, &reading.users);
        }
        send(STDIN_FILENO, &reading, sizeof reading, MSG_NOSIGNAL);
    }
    _exit(0);
}
