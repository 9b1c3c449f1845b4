#include "job/program.h"

#include "base/alloc.h"
#include "job/signature.h"
#include "job/wire.h"

static const char *const allowed_flags[] = {
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-single-precision-constant",
    "-cl-denorms-are-zero",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
};

static bool is_allowed_flag(const char *word, size_t length)
{
    for (size_t i = 0; i < PG_COUNT(allowed_flags); i++)
        if (strlen(allowed_flags[i]) == length && memcmp(allowed_flags[i], word, length) == 0)
            return true;
    return false;
}

/* NAME, NAME=VALUE or NAME(A,B)=VALUE. Drivers disagree about quotes and escapes, so one of them
 * could find another option inside a quoted value. */
static bool is_definition(const char *word, size_t length)
{
    size_t name = pg_identifier_length(word);
    if (name == 0 || (name < length && word[name] != '=' && word[name] != '('))
        return false;
    for (size_t i = name; i < length; i++)
        if (word[i] < '!' || word[i] > '~' || strchr("\"'`\\$", word[i]))
            return false;
    return true;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

bool pg_options_check(const char *options, struct pg_error *error)
{
    if (strlen(options) > PG_OPTIONS_MAX)
        return pg_fail(error, PG_BAD_INPUT, "the build options pass the limit of %d bytes",
                       PG_OPTIONS_MAX);

    for (const char *option = skip_spaces(options); *option;) {
        bool defines = strncmp(option, "-D", 2) == 0;
        const char *word = defines ? skip_spaces(option + 2) : option;
        size_t length = strcspn(word, " ");
        if (!(defines ? is_definition(word, length) : is_allowed_flag(word, length)))
            return pg_fail(error, PG_BAD_INPUT,
                           "the build option '%.*s' is not allowed; use only -DNAME=VALUE (with no "
                           "quotes or spaces), -cl-std and maths flags such as -cl-mad-enable",
                           (int)(word + length - option), option);
        option = skip_spaces(word + length);
    }
    return true;
}

void pg_program_encode(const struct pg_program *program, struct pg_buf *out)
{
    Pg__Form__Program message = PG__FORM__PROGRAM__INIT;
    message.version = PG_WIRE_VERSION;
    message.language = program->language;
    message.name = program->name;
    message.source = program->source;
    message.entry = program->entry;
    message.options = program->options;
    pg_wire_pack(&message.base, out);
}

/* The name is quoted in a #line mark. */
static bool is_plain_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '"' || *at == '\\')
            return false;
    return strlen(name) <= PG_PROGRAM_NAME_MAX;
}

static bool check_program(const Pg__Form__Program *message, struct pg_error *error)
{
    if (message->language != PG_OPENCL)
        return pg_fail(error, PG_FAILED,
                       "the kernel's language is not supported by this version of peergrid");
    if (strlen(message->source) > PG_SOURCE_MAX)
        return pg_fail(error, PG_FAILED, "the kernel's source passes the limit of 4 MiB");
    if (!is_plain_name(message->name) || (*message->entry && !pg_is_identifier(message->entry)))
        return pg_fail(error, PG_FAILED, "the kernel's file name or entry is malformed");
    return pg_options_check(message->options, error);
}

bool pg_program_decode(struct pg_bytes bytes, struct pg_program *program, struct pg_error *error)
{
    *program = (struct pg_program){0};
    Pg__Form__Program *message =
        pg_wire_unpack(&pg__form__program__descriptor, bytes, PG_PROGRAM_MAX, error);
    if (!message)
        return false;

    bool ok = check_program(message, error);
    if (ok)
        *program = (struct pg_program){
            .language = (enum pg_language)message->language,
            .name = pg_strdup(message->name),
            .source = pg_strdup(message->source),
            .entry = pg_strdup(message->entry),
            .options = pg_strdup(message->options),
        };
    pg_wire_free(message);
    return ok;
}

void pg_program_free(struct pg_program *program)
{
    free(program->name);
    free(program->source);
    free(program->entry);
    free(program->options);
    *program = (struct pg_program){0};
}
