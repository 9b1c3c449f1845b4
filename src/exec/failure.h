/* exec/failure.h: an error, and whose fault it looks like. */
#ifndef PG_EXEC_FAILURE_H
#define PG_EXEC_FAILURE_H

#include "base/error.h"
#include "exec/device.h"

struct pg_failure {
    enum pg_fault fault;
    struct pg_error error;
};

/* As pg_fail(). `failure` is evaluated twice. */
#define pg_blame(failure, whose, ...)                                                              \
    ((failure)->fault = (whose), pg_fail(&(failure)->error, PG_FAILED, __VA_ARGS__))

#endif
