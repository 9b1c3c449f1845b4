/* A mock of NVIDIA's management library, with one GPU. The file $MOCK_NVML holds its temperature,
 * a process that computes and a process that draws (each 0 for none), and how busy that one is. At
 * a temperature of 0 it crashes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNINITIALIZED = 1, NOT_FOUND = 6 };
enum { CELSIUS, COMPUTING, DRAWING, PERCENT };

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **device);
int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius);
int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, unsigned *words);
int nvmlDeviceGetProcessUtilization(void *device, unsigned *words, unsigned *count,
                                    unsigned long long since);

static int started;

static unsigned field(int index)
{
    char line[64] = "", *at = line;
    FILE *file = fopen(getenv("MOCK_NVML"), "re");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    unsigned long value = 0;
    for (int i = 0; i <= index; i++)
        value = strtoul(at, &at, 10);
    return (unsigned)value;
}

int nvmlInit_v2(void)
{
    started = 1;
    return SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, void **device)
{
    *device = &started;
    return !started ? UNINITIALIZED : strcmp(address, "0000:01:00.0") == 0 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *celsius)
{
    *celsius = field(CELSIUS);
    if (!*celsius)
        abort();
    return device == &started && sensor == 0 ? SUCCESS : NOT_FOUND;
}

/* Its records are written as 32-bit words, to check the caller's own idea of their layout. */
int nvmlDeviceGetComputeRunningProcesses_v2(void *device, unsigned *count, unsigned *words)
{
    words[0] = field(COMPUTING);
    *count = words[0] != 0;
    return device == &started ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetProcessUtilization(void *device, unsigned *words, unsigned *count,
                                    unsigned long long since)
{
    words[0] = field(DRAWING);
    words[4] = field(PERCENT);
    *count = 1;
    return device == &started && since && words[0] ? SUCCESS : NOT_FOUND;
}
