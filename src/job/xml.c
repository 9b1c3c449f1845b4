/* The job XML, to rules and back. */
#include "base/text.h"
#include "job/document.h"
#include "job/path.h"
#include "job/rules.h"

#define SCHEMA_INSTANCE "http://www.w3.org/2001/XMLSchema-instance"

struct reader {
    const char *path;
    struct pg_spec *spec;
    struct pg_error *error;
};

static bool read_attribute(const struct reader *reader, struct pg_rule *rule,
                           const xmlAttr *attribute)
{
    const char *name = (const char *)attribute->name;
    if (attribute->ns) /* editors find the schema through xsi:noNamespaceSchemaLocation */
        return xmlStrEqual(attribute->ns->href, BAD_CAST SCHEMA_INSTANCE) ||
               pg_fail_at(reader->error, rule->origin, "unknown attribute '%s:%s'",
                          attribute->ns->prefix, name);

    xmlChar *text = xmlNodeListGetString(attribute->doc, attribute->children, 1);
    const char *written = text ? (const char *)text : "";
    const bool is_path = strcmp(name, "src") == 0 && *written && strcmp(written, "-") != 0;
    char *value = is_path ? pg_path_beside(reader->path, written) : pg_strdup(written);
    bool ok = pg_rule_set(rule, name, value, rule->origin, reader->error);
    free(value);
    xmlFree(text);
    return ok;
}

static char *origin_of(const struct reader *reader, const xmlNode *node)
{
    return pg_format("%s:%ld", reader->path, xmlGetLineNo(node));
}

static bool read_rule(const struct reader *reader, const xmlNode *node)
{
    char *origin = origin_of(reader, node);
    const bool is_root = node->parent->type != XML_ELEMENT_NODE;
    struct pg_rule *rule = NULL;
    if (is_root && !xmlStrEqual(node->name, BAD_CAST "job"))
        pg_error_set_at(reader->error, origin, "the outermost element must be <job>, not <%s>",
                        node->name);
    else if (node->ns)
        pg_error_set_at(reader->error, origin, "<%s> is in a namespace; remove the xmlns attribute",
                        node->name);
    else
        rule = pg_spec_add(reader->spec, (const char *)node->name, origin, reader->error);
    free(origin);

    bool ok = rule;
    for (const xmlAttr *attribute = node->properties; ok && attribute; attribute = attribute->next)
        ok = read_attribute(reader, rule, attribute);
    return ok;
}

/* Whatever is not a rule must be a comment or blank. */
static bool check_filler(const struct reader *reader, const xmlNode *node)
{
    if (node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE || xmlIsBlankNode(node))
        return true;
    char *origin = origin_of(reader, node);
    if (node->type == XML_ELEMENT_NODE)
        pg_error_set_at(reader->error, origin, "<%s> cannot be inside <%s>, which holds nothing",
                        node->name, node->parent->name);
    else
        pg_error_set_at(reader->error, origin, "stray text inside <%s>; values go in attributes",
                        node->parent->name);
    free(origin);
    return false;
}

static bool read_job(const struct reader *reader, const xmlNode *job)
{
    if (!read_rule(reader, job))
        return false;
    for (const xmlNode *node = job->children; node; node = node->next) {
        if (!(node->type == XML_ELEMENT_NODE ? read_rule : check_filler)(reader, node))
            return false;
        for (const xmlNode *inner = node->children; inner; inner = inner->next)
            if (!check_filler(reader, inner))
                return false;
    }
    return true;
}

struct pg_spec *pg_spec_parse_xml(struct pg_bytes text, const char *path, struct pg_error *error)
{
    struct reader reader = {.path = path, .spec = pg_alloc(1, sizeof *reader.spec), .error = error};
    xmlDoc *document = pg_document_parse(text, path, "job", error);
    bool ok = document && read_job(&reader, xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    return pg_spec_finish(reader.spec, ok, error);
}

struct pg_spec *pg_spec_from_xml(const char *path, struct pg_error *error)
{
    struct pg_buf text = {0};
    struct pg_spec *spec = NULL;
    if (pg_path_read(path, "job XML", PG_DOCUMENT_MAX, &text, error))
        spec = pg_spec_parse_xml(pg_buf_bytes(&text), path, error);
    pg_buf_free(&text);
    return spec;
}

/* XML has no way to write most control characters, or bytes that are not UTF-8. */
static void print_value(const char *value, struct pg_buf *out)
{
    for (const char *end = value + strlen(value); value < end;) {
        uint32_t code = 0;
        size_t length = pg_utf8_decode((const uint8_t *)value, (size_t)(end - value), &code);
        if (!length || (code < ' ' && !strchr("\t\n\r", *value)) || (code | 1) == 0xffff)
            pg_buf_add_text(out, "?");
        else if (code < ' ' || (code >= 0x7f && code <= 0x9f) || strchr("<>&\"", *value))
            pg_buf_printf(out, "&#%u;", code);
        else
            pg_buf_add(out, value, length);
        value += length ? length : 1;
    }
}

static void print_tag(const struct pg_rule *rule, struct pg_buf *out)
{
    pg_buf_printf(out, "<%s", pg_rule_element(rule->kind));
    PG_EACH (attribute, rule->attributes) {
        pg_buf_printf(out, " %s=\"", attribute->name);
        print_value(attribute->value, out);
        pg_buf_add_text(out, "\"");
    }
}

void pg_spec_print(const struct pg_spec *spec, struct pg_buf *out)
{
    print_tag(spec->rules[PG_RULE_JOB], out);
    pg_buf_add_text(out, ">\n");
    for (size_t kind = PG_RULE_KERNEL; kind < PG_RULE_KINDS; kind++) {
        for (const struct pg_rule *rule = spec->rules[kind]; rule; rule = rule->next) {
            pg_buf_add_text(out, "  ");
            print_tag(rule, out);
            pg_buf_add_text(out, "/>\n");
        }
    }
    pg_buf_add_text(out, "</job>\n");
}
