/* A request's data laid over stored data, against a plain table of what should be seen. */
#include "core/series/overlay.h"
#include "tests/support/check.h"

#define TIMES 30

/* The series "y" of the item "a", from values[TIMES] in which NaN is no point. */
static Snapshot *snapshot_of(const double *values)
{
    Snapshot *snapshot = snapshot_new((Timeline){.counts_steps = true});
    Series *series = snapshot->series = g_new(Series, 1);
    *series = (Series){g_strdup("a"), g_strdup("y"), 0, g_new(int64_t, TIMES), g_new(double, TIMES)};
    snapshot->series_count = 1;
    for (int t = 0; t < TIMES; t++) {
        series->times[series->count] = t;
        series->values[series->count] = values[t];
        series->count += !isnan(values[t]);
    }
    return snapshot;
}

static void check_points(GRand *random)
{
    int from = g_rand_int_range(random, 0, TIMES), to = g_rand_int_range(random, from, TIMES);
    MaskRule mask[] = {{NULL, "y", from, to}, {"b", NULL, 0, TIMES}, {"a", "z", 0, TIMES}};
    SeriesRange range = {"a", "y", TIME_EARLIEST, g_rand_int_range(random, 0, TIMES), 0};
    double stored[TIMES], posted[TIMES], seen[TIMES];
    for (int t = 0; t < TIMES; t++) {
        stored[t] = t == 0 || (t <= range.to && g_rand_boolean(random)) ? t : NAN;
        posted[t] = t == TIMES - 1 || g_rand_int_range(random, 0, 4) == 0 ? 100 + t : NAN;
        seen[t] = t > range.to ? NAN : !isnan(posted[t]) ? posted[t] : t >= from && t <= to ? NAN : stored[t];
    }
    g_autoptr(Snapshot) snapshot = snapshot_of(stored), points = snapshot_of(posted),
                        truth = snapshot_of(seen);
    Overlay overlay = {points, NULL, mask, G_N_ELEMENTS(mask)};
    assert_succeeds(overlay_snapshot(&overlay, &(Selection){.ranges = &range, .count = 1}, snapshot, &error));
    size_t count = truth->series->count;
    assert_int_equal(snapshot->series_count, count > 0);
    assert_int_equal(snapshot_point_count(snapshot), count);
    for (size_t k = 0; k < count; k++) {
        assert_int_equal(snapshot->series->times[k], truth->series->times[k]);
        assert_near(snapshot->series->values[k], truth->series->values[k], 0);
    }
}

static void test_posted_points_win_and_masked_ones_go(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 500; round++)
        check_points(random);
}

typedef struct {
    const char *id;
    int64_t time;
    float number; /* its embedding; 0 for none */
} Note;

static Snapshot *documents_of(const Note *notes, size_t count)
{
    Snapshot *snapshot = snapshot_new((Timeline){.counts_steps = true});
    snapshot->documents = g_new(Document, count);
    snapshot->embedding_width = 1;
    for (const Note *note = notes; note < notes + count; note++)
        snapshot->documents[snapshot->document_count++] =
            (Document){g_strdup(note->id), NULL, note->time, note->time,
                       .embedding = note->number != 0 ? g_memdup2(&note->number, sizeof(float)) : NULL};
    return snapshot;
}

static void test_documents_join_in_order_and_replace_by_id(void **state G_GNUC_UNUSED)
{
    const Note stored[] = {{"x", 2, 1}, {NULL, 4, 2}, {NULL, 6, 3}};
    /* In turn: superseded, replacing, stored already, new, too late, and without an embedding. */
    const Note posted[] = {{"x", 1, 4}, {"x", 7, 5}, {NULL, 4, 2}, {NULL, 5, 6}, {NULL, 11, 7}, {NULL, 3, 0}};
    g_autoptr(Snapshot) snapshot = documents_of(stored, 3), documents = documents_of(posted, 6);
    Overlay overlay = {.documents = documents};
    assert_succeeds(
        overlay_snapshot(&overlay, &(Selection){.documents = true, .documents_to = 10}, snapshot, &error));
    const float expected[] = {2, 6, 3, 5};
    assert_int_equal(snapshot->document_count, G_N_ELEMENTS(expected));
    for (size_t d = 0; d < G_N_ELEMENTS(expected); d++)
        assert_near(snapshot->documents[d].embedding[0], expected[d], 0);

    Catalog wider = {.timeline.counts_steps = true, .embedding_width = 8}, dated = {0};
    assert_fails(overlay_catalog(&overlay, &wider, &error), ERROR_INVALID, "the dataset's have 8");
    assert_fails(overlay_catalog(&overlay, &dated, &error), ERROR_INVALID, "dates and times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_posted_points_win_and_masked_ones_go),
        cmocka_unit_test(test_documents_join_in_order_and_replace_by_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
