/* The part of the mock OpenCL driver that makes PoCL behave as a GPU with memory of its own. */
#ifndef PG_TESTS_MOCKS_DISCRETE_H
#define PG_TESTS_MOCKS_DISCRETE_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>

/* Change `table`, of which `original` is a lasting copy. */
void mock_make_discrete(cl_icd_dispatch *table, const cl_icd_dispatch *original);

#endif
