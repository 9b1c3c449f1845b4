#include "table/charconv.h"

#include <charconv>

static std::chars_format notation(bool exponent)
{
    return exponent ? std::chars_format::scientific : std::chars_format::fixed;
}

bool pg_float_from_chars(const char *start, const char *end, float *to)
{
    return std::from_chars(start, end, *to).ec == std::errc();
}

bool pg_double_from_chars(const char *start, const char *end, double *to)
{
    return std::from_chars(start, end, *to).ec == std::errc();
}

char *pg_float_to_chars(char *start, char *end, float value, bool exponent)
{
    return std::to_chars(start, end, value, notation(exponent)).ptr;
}

char *pg_double_to_chars(char *start, char *end, double value, bool exponent)
{
    return std::to_chars(start, end, value, notation(exponent)).ptr;
}
