/* The page allocator never touches its memory, so any addresses will do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/base/freestanding/pages.h"
#include "lib/base/random.h"

#define PAGES 64ULL

static void blocks_never_overlap_and_all_come_back(void **state)
{
    struct {
        void *memory;
        size_t bytes;
        u64 pages;
    } blocks[8] = {0};
    u64 used = BITS(10, 8) | BIT(0), random = 1;

    (void)state;
    pages_add(0, 40ULL * PLATFORM_PAGE + 5);
    pages_add(30ULL * PLATFORM_PAGE, PAGES * PLATFORM_PAGE + 5);
    pages_reserve(9ULL * PLATFORM_PAGE - 1, 10ULL * PLATFORM_PAGE + 1);
    for (unsigned step = 0; step < 5000; step++) {
        unsigned i = random_below(&random, ARRAY_SIZE(blocks));
        u64 alignment = (u64)PLATFORM_PAGE << random_below(&random, 3);

        if (blocks[i].memory)
            platform_free(blocks[i].memory, blocks[i].bytes);
        used &= ~blocks[i].pages;
        blocks[i].bytes = 1 + random_below(&random, 8 * PLATFORM_PAGE);
        blocks[i].memory =
            step < 4900 ? pages_alloc_within(blocks[i].bytes, alignment, 0, ~0ULL) : NULL;

        uintptr_t address = (uintptr_t)blocks[i].memory;
        assert_true(address % alignment == 0 && address + blocks[i].bytes <= PAGES * PLATFORM_PAGE);
        blocks[i].pages =
            address ? BITS((address + blocks[i].bytes - 1) / PLATFORM_PAGE, address / PLATFORM_PAGE)
                    : 0;
        assert_false(used & blocks[i].pages);
        used |= blocks[i].pages;
    }
    assert_null(platform_alloc(54ULL * PLATFORM_PAGE));
    assert_int_equal((uintptr_t)platform_alloc(53ULL * PLATFORM_PAGE), 11ULL * PLATFORM_PAGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_never_overlap_and_all_come_back)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
