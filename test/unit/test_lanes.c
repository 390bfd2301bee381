#include "timeline/lanes.h"
#include "unit.h"

static void only_a_partial_overlap_moves(void)
{
    pfw_lanes lanes = {0};

    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 0, 10), 0);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 0, 10), 0);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 5, 11), 1);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 6, 12), 2);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 7, 11), 1);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 10, 20), 0);
    CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, 20, 20), 0);
    pfw_lanes_free(&lanes);
}

static void deep_nesting_goes_on_in_the_next_lane(void)
{
    pfw_lanes lanes = {0};

    for (int64_t depth = 0; depth < 1200; depth++)
        CU_ASSERT_EQUAL(pfw_lanes_place(&lanes, depth, 9999 - depth),
                        (size_t)depth / PFW_LANE_DEPTH);
    pfw_lanes_free(&lanes);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(only_a_partial_overlap_moves),
    UNIT_TEST(deep_nesting_goes_on_in_the_next_lane),
    CU_TEST_INFO_NULL,
};
