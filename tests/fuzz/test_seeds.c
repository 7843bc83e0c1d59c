/* Replays the fuzz targets' seeds and findings. A target aborts if a promise is broken. */
#include "api/formats/sheet.h"
#include "core/compose/kinds.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/tiny_models.h"
#include "tests/support/check.h"

#define DAMAGED SOURCE_DIR "/tests/fuzz/damaged"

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

/* Each file of damaged/ is a gzipped input on which the target once failed. Those named harmless-* still
 * give a forecast. */
static void damaged_models_do_no_harm(void **state G_GNUC_UNUSED)
{
    g_autoptr(GDir) folder = g_dir_open(DAMAGED, 0, NULL);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(folder)); count++) {
        g_autofree char *path = g_build_filename(DAMAGED, name, NULL), *packed = NULL;
        size_t size = 0;
        assert_succeeds(g_file_get_contents(path, &packed, &size, &error));
        g_auto(Output) buffer = {0};
        Cell input = {0};
        assert_succeeds(sheet_body_bytes(packed, size, 1 << 20, &buffer, &input, &error));
        bool accepted = fuzz_models.run(input.text, input.length);
        if (accepted != g_str_has_prefix(name, "harmless-"))
            fail_msg("%s is %s", name, accepted ? "accepted" : "refused");
    }
    assert_true(count > 0);
}

static void a_model_nested_in_its_own_kind_is_not_read(void **state G_GNUC_UNUSED)
{
    Archive saved = archive_for_saving();
    archive_string(&saved, &(char *){"auto"});
    g_autoptr(GBytes) bytes = archive_finish(&saved);
    Archive loaded = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    Fitted member = {0};
    kind_transfer_model(&loaded, &member, kind_find("auto"));
    assert_false(archive_ok(&loaded));
    assert_null(member.state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(seeds_are_accepted),
                                       cmocka_unit_test(a_model_is_accepted),
                                       cmocka_unit_test(damaged_models_do_no_harm),
                                       cmocka_unit_test(a_model_nested_in_its_own_kind_is_not_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
