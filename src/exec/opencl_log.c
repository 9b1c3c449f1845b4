/* Build logs. Most compilers obey #line, but Oclgrind and NVIDIA's give places in the text that
 * they were handed, so those are translated. */
#include "exec/opencl.h"

#include "base/alloc.h"

#define MARK "#line "

enum { TRANSLATED_MAX = 200 }; /* more places than are ever shown */

/* Append "FILE:LINE" for line `wanted` of `text`. */
static void add_place(const char *text, unsigned long wanted, struct pg_buf *out)
{
    const char *name = "";
    unsigned long number = 1;
    for (unsigned long line = 1; line < wanted && *text; line++) {
        number++;
        if (strncmp(text, MARK, strlen(MARK)) == 0) {
            char *rest = NULL;
            number = strtoul(text + strlen(MARK), &rest, 10);
            if (strncmp(rest, " \"", 2) == 0)
                name = rest + 2;
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    pg_buf_printf(out, "%.*s:%lu", (int)strcspn(name, "\"\n"), name, number);
}

char *pg_opencl_log(const struct pg_driver *cl, cl_program program, const char *text)
{
    size_t size = 0;
    cl->GetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = pg_alloc(size + 1, 1), *rest = log;
    cl->GetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);

    struct pg_buf out = {0};
    const char *own_name = strstr(cl->device.name, "Oclgrind") ? "input.cl:" : "<kernel>:";
    for (int i = 0; i < TRANSLATED_MAX; i++) {
        const char *place = strstr(rest, own_name);
        if (!place)
            break;
        pg_buf_add(&out, rest, (size_t)(place - rest));
        add_place(text, strtoul(place + strlen(own_name), &rest, 10), &out);
    }
    pg_buf_add_text(&out, rest);
    while (out.size && out.data[out.size - 1] == '\n')
        out.size--;
    free(log);
    return pg_buf_take(&out);
}
