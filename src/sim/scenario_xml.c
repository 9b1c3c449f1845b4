/* The scenario XML. Each attribute is a key, so it is read as a stream and no tree is built. */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdio.h>

#include "sim/scenario.h"

enum { FILE_MAX = 1 << 20 };

/* How the parser describes an attribute. */
enum { NAME, PREFIX, URI, VALUE, VALUE_END, ATTRIBUTE_FIELDS };

struct reading {
    struct pg_scenario *scenario;
    const char *path;
    xmlParserCtxt *parser;
    unsigned depth;
    PG_VEC(const xmlChar *) seen; /* elements, whose names the parser keeps */
    struct pg_error *error;
    bool failed;
};

/* The error has been set: say where. */
static void halt(struct reading *reading)
{
    pg_error_set(reading->error, PG_BAD_INPUT, "%s:%d: %s", reading->path,
                 xmlSAX2GetLineNumber(reading->parser), reading->error->text);
    reading->failed = true;
    xmlStopParser(reading->parser);
}

static bool enter(struct reading *reading, const xmlChar *name, bool has_namespace)
{
    struct pg_error *error = reading->error;
    if (has_namespace)
        return pg_fail(error, PG_BAD_INPUT, "<%s> is in a namespace; remove it", name);
    if (reading->depth == 0)
        return xmlStrEqual(name, BAD_CAST "scenario") ||
               pg_fail(error, PG_BAD_INPUT, "the outermost element must be <scenario>, not <%s>",
                       name);
    if (reading->depth > 1)
        return pg_fail(error, PG_BAD_INPUT, "<%s> must be directly inside <scenario>", name);
    if (pg_scenario_is_class((const char *)name))
        return true;
    PG_EACH (seen, reading->seen)
        if (xmlStrEqual(*seen, name))
            return pg_fail(error, PG_BAD_INPUT, "there are two <%s> elements; keep one", name);
    PG_PUSH(reading->seen, name);
    return pg_scenario_has_element((const char *)name, error);
}

static char *value_of(const xmlChar *const *attribute)
{
    return pg_memdup(attribute[VALUE], (size_t)(attribute[VALUE_END] - attribute[VALUE]));
}

static bool is_name(const xmlChar *const *attribute)
{
    return !attribute[PREFIX] && xmlStrEqual(attribute[NAME], BAD_CAST "name");
}

/* What the keys of an element that may be repeated start with, for the caller to free; or NULL. */
static char *begin_class(const struct reading *reading, const char *element, int count,
                         const xmlChar **attributes)
{
    while (count > 0 && !is_name(attributes))
        count--, attributes += ATTRIBUTE_FIELDS;
    char *name = count ? value_of(attributes) : pg_strdup("");
    const bool added = pg_scenario_add_class(reading->scenario, element, name, reading->error);
    char *start = added ? pg_format("%s.%s", element, name) : NULL;
    free(name);
    return start;
}

static bool read_attribute(const struct reading *reading, const char *element,
                           const xmlChar *const *attribute)
{
    struct pg_error *error = reading->error;
    const char *name = (const char *)attribute[NAME];
    if (attribute[PREFIX])
        return pg_fail(error, PG_BAD_INPUT, "unknown attribute '%s:%s'", attribute[PREFIX], name);
    if (strchr(name, '.'))
        return pg_fail(error, PG_BAD_INPUT, "unknown attribute '%s'; write A.B as <A B=\"...\"/>",
                       name);

    char *key = reading->depth ? pg_format("%s.%s", element, name) : pg_strdup(name);
    char *value = value_of(attribute);
    const bool ok =
        strcmp(key, "version") != 0
            ? pg_scenario_set(reading->scenario, key, value, error)
            : strcmp(value, "1") == 0 ||
                  pg_fail(error, PG_BAD_INPUT,
                          "this peergrid reads scenarios of version 1, not '%s'", value);
    free(key);
    free(value);
    return ok;
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int count, int defaulted,
                     const xmlChar **attributes)
{
    (void)namespace_count, (void)namespaces, (void)defaulted;
    struct reading *reading = context;
    bool ok = enter(reading, name, prefix || uri);
    const char *element = (const char *)name;
    char *class = NULL;
    if (ok && pg_scenario_is_class(element))
        ok = (element = class = begin_class(reading, element, count, attributes));
    for (int i = 0; ok && i < count; i++, attributes += ATTRIBUTE_FIELDS)
        ok = (class && is_name(attributes)) || read_attribute(reading, element, attributes);
    free(class);
    reading->depth++;
    if (!ok)
        halt(reading);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    ((struct reading *)context)->depth--;
}

static void on_text(void *context, const xmlChar *text, int length)
{
    struct reading *reading = context;
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    if (length == 0)
        return;
    pg_error_set(reading->error, PG_BAD_INPUT, "stray text; values go in attributes");
    halt(reading);
}

/* It comes before the DOCTYPE's contents, so no entity is declared or fetched. */
static void on_doctype(void *context, const xmlChar *name, const xmlChar *id, const xmlChar *url)
{
    (void)name, (void)id, (void)url;
    struct reading *reading = context;
    pg_error_set(reading->error, PG_BAD_INPUT, "a scenario may not have a DOCTYPE; remove it");
    halt(reading);
}

#if LIBXML_VERSION >= 21200
static void on_fault(void *context, const xmlError *fault)
#else
static void on_fault(void *context, xmlError *fault)
#endif
{
    struct reading *reading = context;
    if (reading->failed || fault->level == XML_ERR_WARNING)
        return;
    const char *text = fault->message ? fault->message : "unreadable";
    pg_error_set(reading->error, PG_BAD_INPUT, "%s:%d: malformed XML: %.*s", reading->path,
                 PG_MAX(fault->line, 1), (int)strcspn(text, "\n"), text);
    reading->failed = true;
}

static bool parse(struct reading *reading, const char *text, size_t size)
{
    xmlSAXHandler handlers = {.initialized = XML_SAX2_MAGIC,
                              .internalSubset = on_doctype,
                              .startElementNs = on_start,
                              .endElementNs = on_end,
                              .characters = on_text,
                              .serror = on_fault};
    reading->parser = xmlCreatePushParserCtxt(&handlers, reading, NULL, 0, NULL);
    if (!reading->parser)
        return pg_fail(reading->error, PG_FAILED, "cannot start the XML parser");
    xmlCtxtUseOptions(reading->parser, XML_PARSE_NONET);
    xmlSetStructuredErrorFunc(reading, on_fault); /* for faults of encoding */
    const int status = xmlParseChunk(reading->parser, text, (int)size, true);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(reading->parser);
    free(reading->seen.items);
    return !reading->failed && (status == 0 || pg_fail(reading->error, PG_BAD_INPUT,
                                                       "%s:1: malformed XML", reading->path));
}

bool pg_scenario_read(struct pg_scenario *scenario, const char *path, struct pg_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return pg_fail_errno(error, PG_BAD_INPUT, "cannot open the scenario %s", path);
    const char *slash = strrchr(path, '/');
    free(scenario->folder);
    scenario->folder = pg_memdup(path, slash ? (size_t)(slash - path) + 1 : 0);
    char *text = pg_alloc(FILE_MAX + 1, 1);
    const size_t size = fread(text, 1, FILE_MAX + 1, file);
    bool ok = false;
    if (ferror(file))
        pg_error_set_errno(error, PG_BAD_INPUT, "cannot read the scenario %s", path);
    else if (size > FILE_MAX)
        pg_error_set(error, PG_BAD_INPUT, "%s passes a scenario's limit of 1 MiB", path);
    else if (size == 0)
        pg_error_set(error, PG_BAD_INPUT, "%s:1: there is no <scenario> element", path);
    else
        ok = parse(&(struct reading){.scenario = scenario, .path = path, .error = error}, text,
                   size);
    fclose(file);
    free(text);
    return ok;
}
