#include "table/type.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "columns travel between peers as little-endian memory");

static const struct {
    const char *name;
    size_t size;
    bool is_signed;
} types[PG_TYPE_COUNT] = {
    [PG_CHAR] = {"char", 1, true},   [PG_UCHAR] = {"uchar", 1, false},
    [PG_SHORT] = {"short", 2, true}, [PG_USHORT] = {"ushort", 2, false},
    [PG_INT] = {"int", 4, true},     [PG_UINT] = {"uint", 4, false},
    [PG_LONG] = {"long", 8, true},   [PG_ULONG] = {"ulong", 8, false},
    [PG_FLOAT] = {"float", 4, true}, [PG_DOUBLE] = {"double", 8, true},
};

size_t pg_type_size(enum pg_type type)
{
    return types[type].size;
}

const char *pg_type_name(enum pg_type type)
{
    return types[type].name;
}

bool pg_type_is_float(enum pg_type type)
{
    return type == PG_FLOAT || type == PG_DOUBLE;
}

bool pg_type_is_signed(enum pg_type type)
{
    return types[type].is_signed;
}
