#include "cli/config.h"

#include <errno.h>
#include <unistd.h>

#include "job/document.h"
#include "job/path.h"

#define SPACE " \t\r\n"

struct reader {
    const struct pg_spec_flag *flags;
    struct pg_config *config;
    struct pg_error *error;
};

static bool locate(const struct reader *reader, const xmlNode *node)
{
    return pg_fail(reader->error, PG_BAD_INPUT, "%s:%ld: %s", reader->config->path,
                   xmlGetLineNo(node), reader->error->text);
}

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return strcmp(text, a) == 0 || strcmp(text, b) == 0 || strcmp(text, c) == 0;
}

static bool add(const struct reader *reader, const char *name, const char *value, long line)
{
    const struct pg_spec_flag *flag = reader->flags;
    while (flag->name && strcmp(flag->name, name) != 0)
        flag++;
    if (strcmp(name, "version") == 0)
        return strcmp(value, "1") == 0 ||
               pg_fail(reader->error, PG_BAD_INPUT,
                       "this peergrid reads version 1, and the file is of version %s", value);
    if (!flag->name)
        return pg_fail(reader->error, PG_BAD_INPUT,
                       "there is no setting '%s'; they are the flags in `peergrid node --help`",
                       name);
    if (!flag->value && is_one_of(value, "false", "no", "0"))
        return true;
    if (!flag->value && value[0] && !is_one_of(value, "true", "yes", "1"))
        return pg_fail(reader->error, PG_BAD_INPUT, "%s is true or false, and not '%s'", name,
                       value);
    PG_PUSH(reader->config->settings,
            (struct pg_setting){flag->name, pg_strdup(flag->value ? value : ""), line});
    return true;
}

/* `holder` is an attribute of `element`, or that element itself. */
static bool read_setting(const struct reader *reader, const xmlNode *element, const xmlNode *holder)
{
    char *content = (char *)xmlNodeGetContent(holder);
    char *value = pg_strdup(content ? content + strspn(content, SPACE) : "");
    for (size_t end = strlen(value); end && strchr(SPACE, value[end - 1]);)
        value[--end] = '\0';
    const bool added = add(reader, (const char *)holder->name, value, xmlGetLineNo(element));
    free(value);
    xmlFree(content);
    return added || locate(reader, element);
}

static bool read_child(const struct reader *reader, xmlNode *node)
{
    if (node->type == XML_COMMENT_NODE || node->type == XML_PI_NODE || xmlIsBlankNode(node))
        return true;
    if (node->type != XML_ELEMENT_NODE)
        pg_error_set(reader->error, PG_BAD_INPUT,
                     "stray text; write a setting as <share>50</share>");
    else if (node->properties || xmlFirstElementChild(node))
        pg_error_set(reader->error, PG_BAD_INPUT, "write it as <%s>VALUE</%s>", node->name,
                     node->name);
    else
        return read_setting(reader, node, node);
    return locate(reader, node);
}

static bool read_root(const struct reader *reader, const xmlNode *root)
{
    if (!xmlStrEqual(root->name, BAD_CAST "config")) {
        pg_error_set(reader->error, PG_BAD_INPUT,
                     "the outermost element must be <config>, not <%s>", root->name);
        return locate(reader, root);
    }
    for (const xmlAttr *attribute = root->properties; attribute; attribute = attribute->next)
        if (!read_setting(reader, root, (const xmlNode *)attribute))
            return false;
    for (xmlNode *node = root->children; node; node = node->next)
        if (!read_child(reader, node))
            return false;
    return true;
}

bool pg_config_read(const char *home, const struct pg_spec_flag *flags, struct pg_config *config,
                    struct pg_error *error)
{
    *config = (struct pg_config){.path = pg_format("%s/config.xml", home)};
    if (access(config->path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    struct pg_buf text = {0};
    xmlDoc *document = pg_path_read(config->path, "configuration", PG_DOCUMENT_MAX, &text, error)
                           ? pg_document_parse(pg_buf_bytes(&text), config->path, "config", error)
                           : NULL;
    const bool good = document && read_root(&(struct reader){flags, config, error},
                                            xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    pg_buf_free(&text);
    return good;
}

void pg_config_free(struct pg_config *config)
{
    PG_EACH (setting, config->settings)
        free(setting->value);
    free(config->settings.items);
    free(config->path);
}
