#include "table/csv_options.h"

#include "base/text.h"
#include "table/csv_syntax.h"

struct word {
    const char *text;
    int value;
};

static const struct word headers[] = {{"yes", PG_CSV_HEADER_YES}, {"no", PG_CSV_HEADER_NO}, {0}};

static const struct word delimiters[] = {{"comma", ','},
                                         {"semicolon", ';'},
                                         {"tab", '\t'},
                                         {"\\t", '\t'},
                                         {"pipe", '|'},
                                         {"space", PG_CSV_ALIGNED},
                                         {"spaces", PG_CSV_ALIGNED},
                                         {0}};

static const struct word decimals[] = {{".", '.'}, {"point", '.'}, {"dot", '.'},
                                       {",", ','}, {"comma", ','}, {0}};

static const struct word encodings[] = {{"utf-8", PG_UTF8},
                                        {"utf8", PG_UTF8},
                                        {"utf-16", PG_UTF16LE},
                                        {"utf-16le", PG_UTF16LE},
                                        {"utf-16be", PG_UTF16BE},
                                        {"windows-1252", PG_WINDOWS_1252},
                                        {"cp1252", PG_WINDOWS_1252},
                                        {"latin1", PG_WINDOWS_1252},
                                        {"latin-1", PG_WINDOWS_1252},
                                        {"iso-8859-1", PG_WINDOWS_1252},
                                        {0}};

/* 0 if `text` is NULL or not listed. */
static int look_up(const struct word *words, const char *text)
{
    for (; text && words->text; words++)
        if (pg_span_spells(pg_span_of(text), words->text))
            return words->value;
    return 0;
}

bool pg_csv_can_delimit(char byte)
{
    return byte != '\0' && strchr(",;\t |:~^!&*/\\=@$%\x1f", byte) != NULL;
}

static char parse_delimiter(const char *text)
{
    if (text && pg_csv_can_delimit(text[0]) && text[1] == '\0')
        return text[0];
    return (char)look_up(delimiters, text);
}

static bool refuse(const char *option, const char *text, const char *choices,
                   struct pg_error *error)
{
    return pg_fail(error, PG_BAD_INPUT, "--%s cannot be \"%s\"; give %s", option,
                   pg_excerpt(pg_span_of(text)).text, choices);
}

bool pg_csv_settings_parse(const struct pg_csv_options *options, struct pg_csv_settings *settings,
                           struct pg_error *error)
{
    const struct pg_csv_options given = options ? *options : (struct pg_csv_options){0};
    *settings = (struct pg_csv_settings){
        .header = (enum pg_csv_header)look_up(headers, given.header),
        .delimiter = parse_delimiter(given.delimiter),
        .decimal = (char)look_up(decimals, given.decimal),
        .has_skip = given.skip != NULL,
        .missing = given.missing,
        .encoding = (enum pg_encoding)look_up(encodings, given.encoding),
        .any_byte_order = given.encoding && pg_span_spells(pg_span_of(given.encoding), "utf-16"),
    };
    if (given.header && !settings->header)
        return refuse("header", given.header, "yes or no", error);
    if (given.delimiter && !settings->delimiter)
        return refuse("delimiter", given.delimiter,
                      "comma, semicolon, tab, space, pipe or one character such as ':'", error);
    if (given.decimal && !settings->decimal)
        return refuse("decimal", given.decimal, "point or comma", error);
    if (given.skip && !pg_text_to_count(given.skip, &settings->skip))
        return refuse("skip", given.skip, "a number of lines", error);
    if (given.encoding && !settings->encoding)
        return refuse("encoding", given.encoding,
                      "utf-8, utf-16, utf-16le, utf-16be or windows-1252", error);
    return true;
}
