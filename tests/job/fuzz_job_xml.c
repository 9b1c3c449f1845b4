/* Any job XML is refused, or prints as XML that states the same job. */
#include <assert.h>

#include "job/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pg_error error;
    struct pg_spec *spec = pg_spec_parse_xml((struct pg_bytes){data, size}, "job.xml", &error);
    if (!spec) {
        assert(error.status == PG_BAD_INPUT);
        return 0;
    }

    struct pg_buf first = {0}, second = {0};
    pg_spec_print(spec, &first);
    struct pg_spec *again = pg_spec_parse_xml(pg_buf_bytes(&first), "job.xml", &error);
    assert(again);
    pg_spec_print(again, &second);
    assert(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);

    pg_buf_free(&first);
    pg_buf_free(&second);
    pg_spec_free(again);
    pg_spec_free(spec);
    return 0;
}
