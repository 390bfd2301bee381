/* Each unit test program defines `unit_tests`, which ends with CU_TEST_INFO_NULL. */
#ifndef PFW_TEST_UNIT_H
#define PFW_TEST_UNIT_H

#include <CUnit/Basic.h>
#include <stdint.h>

#define UNIT_TEST(function) \
    {                       \
#function, function \
    }

extern CU_TestInfo unit_tests[];

/* The same numbers on every run. */
uint64_t random_bits(void);
size_t random_below(size_t limit);

#endif
