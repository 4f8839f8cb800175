/* What every fuzz target defines. */
#ifndef SUMSIGHT_TESTS_FUZZ_H
#define SUMSIGHT_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
