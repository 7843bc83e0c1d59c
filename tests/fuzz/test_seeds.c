/* Replays the fuzz targets' seeds and findings. A target aborts if a promise is broken. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/tiny_models.h"
#include "tests/support/check.h"

static bool replay(const FuzzTarget *target, GBytes *input)
{
    size_t size = g_bytes_get_size(input);
    g_autofree char *exact = g_memdup2(g_bytes_get_data(input, NULL), size);
    return target->run(exact, size);
}

/* One that is refused would lead a fuzzer nowhere. */
static void seeds_are_accepted(void **state G_GNUC_UNUSED)
{
    for (const FuzzTarget *const *target = fuzz_targets; *target; target++) {
        if (*target == &fuzz_models)
            continue;
        g_autoptr(GPtrArray) seeds = fuzz_seeds(*target);
        assert_true(seeds->len > 0);
        for (unsigned i = 0; i < seeds->len; i++)
            if (!replay(*target, seeds->pdata[i]))
                fail_msg("seed %u of %s is refused", i, (*target)->name);
    }
}

/* To train all its seeds would take too long here. */
static void a_model_is_accepted(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) hourly = tiny_model_seed("seasonal_naive", WORLD_HOURS),
                      counts = tiny_model_seed("seasonal_naive", WORLD_COUNTS);
    assert_true(replay(&fuzz_models, hourly) && replay(&fuzz_models, counts));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(seeds_are_accepted),
                                       cmocka_unit_test(a_model_is_accepted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
