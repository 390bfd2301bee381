#include "unit.h"

uint64_t random_bits(void)
{
    static uint64_t state = 88172645463325252;

    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

size_t random_below(size_t limit)
{
    return (size_t)(random_bits() >> 11) % limit;
}

int main(int argc, char **argv)
{
    (void)argc;
    if (CU_initialize_registry() != CUE_SUCCESS)
        return 1;
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);
    for (const CU_TestInfo *test = unit_tests; test->pName; test++)
        CU_add_test(suite, test->pName, test->pTestFunc);

    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    return failures > 0;
}
