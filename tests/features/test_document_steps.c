/* The sums of each step, against a plain loop over all documents. */
#include "core/compose/version/parts.h"
#include "core/features/document_notes.h"
#include "core/series/calendar.h"
#include "tests/support/made_up.h"

enum { STEPS = 60, BACK = 9, AHEAD = 5, SPAN = BACK + AHEAD };

/* The context counts the reads. */
static void read_value(const void *context, const float *embedding, float *out)
{
    ++*(size_t *)context;
    out[0] = embedding[0];
}

static bool is_same(const void *context, const void *other)
{
    return context == other;
}

static void check_origin(const DocumentSteps *steps, const Snapshot *snapshot, const Origin *origin,
                         DocumentScope scope)
{
    float got[SPAN][2], wanted[SPAN][2] = {0};
    int64_t from = origin->index + 1 - BACK;
    document_steps_read(steps, origin, scope, from, SPAN, *got);
    for (const Document *d = snapshot->documents; d < snapshot->documents + snapshot->document_count; d++) {
        bool applies = d->item ? (scope & DOCUMENTS_OWN) && *d->item == 'a' : scope & DOCUMENTS_SHARED;
        if (!applies || d->time > origin->issued || d->about < from || d->about >= from + SPAN)
            continue;
        wanted[d->about - from][0]++;
        wanted[d->about - from][1] += d->embedding[0];
    }
    for (size_t t = 0; t < SPAN; t++) {
        assert_near(got[t][0], wanted[t][0], 0);
        assert_near(got[t][1], wanted[t][1], 0);
    }
}

/* Returns how many times a document was read. */
static size_t check_origins(const Panel *panel, const Snapshot *snapshot)
{
    size_t reads = 0;
    DocumentReader reader = {.width = 2, .size = 1, read_value, &reads, is_same};
    for (int64_t index = 0; index < STEPS; index++) {
        Origin origin = origin_at(panel, panel->tracks, index);
        DocumentSpan span = {&origin, 1, BACK, AHEAD};
        g_auto(DocumentSteps) steps = {0};
        assert_true(document_steps_start(&steps, &reader, panel, index % 2 ? &span : NULL, NULL));
        for (DocumentScope scope = DOCUMENTS_OWN; scope <= DOCUMENTS_ALL; scope++)
            check_origin(&steps, snapshot, &origin, scope);
    }
    return reads;
}

static void test_a_step_sums_what_was_published(void **state)
{
    (void)state;
    Random random = {1};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = make_walk(&random, STEPS);
    add_series(snapshot, "a", "y", 0, 1, values, STEPS);
    add_series(snapshot, "b", "y", 0, 1, values, STEPS);
    for (int64_t k = 0; k < (int64_t)10 * STEPS; k++)
        add_document(snapshot, (const char *[]){"a", "b", NULL}[random_below(&random, 3)], k / 10,
                     k / 10 + (int64_t)random_below(&random, 9) - 4, (float)random_below(&random, 100));
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 1", snapshot);
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, STEPS - 1, NULL);
    assert_true(check_origins(panel, snapshot) > snapshot->document_count);
    panel->notes = document_notes_new(panel);
    assert_int_equal(check_origins(panel, snapshot), snapshot->document_count);
    document_notes_free(panel->notes);
}

static void test_a_late_evening_belongs_to_its_own_day(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    g_autofree double *values = make_walk(&(Random){2}, STEPS);
    add_series(snapshot, "", "y", 0, DAY, values, STEPS);
    add_document(snapshot, NULL, 0, 5 * DAY, 1);
    add_document(snapshot, NULL, 0, 6 * DAY - 1, 1);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 1", snapshot);
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, STEPS * DAY, NULL);
    int64_t step = panel->tracks->first + 5;
    assert_int_equal(shelf_between(panel->shelf, step, step + 1).count, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_step_sums_what_was_published),
        cmocka_unit_test(test_a_late_evening_belongs_to_its_own_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
