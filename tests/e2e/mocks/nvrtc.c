/* A mock of NVRTC's output. The real NVRTC compiles everything, and then in place of its machine
 * code this gives the options' macros and the source, for the mock driver to run on the processor.
 */
#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *source_given, *image;
static size_t image_size;

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    __typeof__(nvrtcCreateProgram) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    free(source_given);
    source_given = strdup(src);
    return real(prog, src, name, numHeaders, headers, includeNames);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options)
{
    __typeof__(nvrtcCompileProgram) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    free(image);
    FILE *text = open_memstream(&image, &image_size);
    for (int i = 0; i < numOptions; i++) {
        const char *option = options[i], *sign = strchr(option, '=');
        if (strncmp(option, "-D", 2) == 0)
            fprintf(text, "#define %.*s %s\n", (int)strcspn(option + 2, "="), option + 2,
                    sign ? sign + 1 : "1");
        else
            fprintf(text, "// %s\n", option);
    }
    fputs(source_given, text);
    fclose(text);
    return real(prog, numOptions, options);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet)
{
    __typeof__(nvrtcGetCUBINSize) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    const nvrtcResult status = real(prog, cubinSizeRet);
    *cubinSizeRet = *cubinSizeRet ? image_size + 1 : 0;
    return status;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin)
{
    (void)prog;
    memcpy(cubin, image, image_size + 1);
    return NVRTC_SUCCESS;
}
