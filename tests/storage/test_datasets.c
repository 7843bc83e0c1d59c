/* Datasets' settings and counters, documents and attributes. */
#include "core/series/overlay.h"
#include "storage/attributes.h"
#include "storage/documents.h"
#include "storage/internal.h"
#include "tests/storage/fixture.h"
#include "tests/support/daemon.h"

static DatasetState state_of(Store *store)
{
    DatasetState state;
    assert_true(store_dataset_state(store, "d", &state));
    return state;
}

static bool set_retention(Store *store, PeriodUnit unit, int64_t count, GError **error)
{
    DatasetSettings settings = {.sets_retention = true, .retention = {unit, count}};
    return store_configure_dataset(store, "d", &settings, error);
}

static void test_revisions_only_rise_and_settings_survive_a_restart(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(Snapshot) table = table_of_steps("a", 0, 3);
    table->timeline = (Timeline){0};
    assert_succeeds(timeline_set_zone(&table->timeline, "Asia/Kolkata", &error));
    assert_succeeds(store_write_points(fixture->store, "d", table, "columns", &error));
    uint64_t first = state_of(fixture->store).revision;
    assert_succeeds(store_tidy(fixture->store, &error));
    assert_int_equal(state_of(fixture->store).revision, first);
    assert_succeeds(set_retention(fixture->store, PERIOD_MONTHS, 3, &error));
    uint64_t second = state_of(fixture->store).revision;
    assert_true(second > first);
    assert_fails(write_steps(fixture->store, "a", 0, 1, &error), ERROR_CONFLICT, "has dates");
    assert_fails(set_retention(fixture->store, PERIOD_STEPS, 3, &error), ERROR_INVALID, "a duration");

    fixture_reopen(fixture);
    g_autoptr(DatasetRecord) record = NULL;
    assert_succeeds(record = store_dataset(fixture->store, "d", &error));
    assert_int_equal(record->state.revision, second);
    assert_true(record->state.points_written == 3 && record->state.writes == 1 && record->has_times);
    assert_true(record->retention.unit == PERIOD_MONTHS && record->retention.count == 3);
    assert_string_equal(timeline_zone_name(&record->state.timeline), "Asia/Kolkata");
    assert_string_equal(record->reading, "columns");

    assert_succeeds(store_delete_dataset(fixture->store, "d", &error));
    assert_fails(store_dataset(fixture->store, "d", &error), ERROR_NOT_FOUND, "\"d\"");
    fixture_reopen(fixture);
    assert_succeeds(write_steps(fixture->store, "a", 0, 1, &error));
    assert_true(state_of(fixture->store).revision > second);
}

static size_t write_documents(Store *store, Document *documents, size_t count, size_t width)
{
    Snapshot table = {STEPS, .documents = documents, .document_count = count, .embedding_width = width};
    size_t changed;
    assert_succeeds(store_write_documents(store, "d", &table, NULL, &changed, &error));
    return changed;
}

static void test_retention_counts_back_from_the_newest_step(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 3000, &error));
    assert_succeeds(write_steps(fixture->store, "ended", 0, 10, &error));
    Document documents[] = {{.time = 5, .about = 5, .text = "old"},
                            {.time = 5, .about = 9000, .text = "ahead"}};
    write_documents(fixture->store, documents, 2, 0);
    /* By Python's hashlib. Stored digests must go on matching. */
    assert_int_equal(fixture_sql(fixture, "SELECT digest FROM documents WHERE text = 'old'"),
                     INT64_C(7564823726839955953));
    assert_succeeds(set_retention(fixture->store, PERIOD_STEPS, 100, &error));
    assert_int_equal(count_points(fixture->store, "d"), 101);
    assert_int_equal(store_figures(fixture->store).documents, 1);

    /* The writer sweeps by itself when it starts, and from time to time. */
    assert_succeeds(write_steps(fixture->store, "a", 3000, 50, &error));
    fixture_reopen(fixture);
    await_true(count_points(fixture->store, "d") == 101);
    assert_int_equal(store_newest(fixture->store, "d", NULL), 3049);
}

static void test_a_point_in_the_future_does_not_expire_the_present(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    int64_t now = g_get_real_time();
    Series series = {"", "y", 3, (int64_t[]){now - 9 * DAY, now - DAY, now + 999 * DAY}, (double[]){1, 2, 3}};
    assert_succeeds(set_retention(store, PERIOD_DAYS, 7, &error));
    assert_fails(write_steps(store, "a", 0, 1, &error), ERROR_INVALID, "a number of steps");
    assert_succeeds(
        store_write_points(store, "d", &(Snapshot){.series = &series, .series_count = 1}, NULL, &error));
    assert_succeeds(store_tidy(store, &error));
    assert_int_equal(count_points(store, "d"), 2);
}

static void test_a_document_is_replaced_by_id_and_never_stored_twice(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Document documents[] = {{.id = "k", .time = 1, .text = "draft"},
                            {.time = 1, .text = "same"},
                            {.time = 1, .text = "same"},
                            {.item = "", .time = 1, .text = "same"},
                            {.id = "k", .time = 2, .embedding = (float[]){1, 2}}};
    assert_int_equal(write_documents(store, documents, 5, 2), 3);
    uint64_t revision = state_of(store).revision;
    assert_int_equal(write_documents(store, documents, 5, 2), 0);
    assert_int_equal(state_of(store).revision, revision);

    Document wide = {.time = 3, .embedding = (float[]){1, 2, 3}};
    Snapshot table = {STEPS, .documents = &wide, .document_count = 1, .embedding_width = 3};
    size_t changed;
    assert_fails(store_write_documents(store, "d", &table, NULL, &changed, &error), ERROR_CONFLICT,
                 "have 2 numbers");
    /* With the only embedding replaced by a text, the width is free again. */
    assert_int_equal(write_documents(store, documents, 1, 0), 1);
    assert_int_equal(write_documents(store, &wide, 1, 3), 1);
    g_autoptr(DatasetRecord) record = store_dataset(store, "d", NULL);
    assert_true(record->documents == 4 && record->embedding.embedded == 1 && record->embedding.width == 3);
}

/* The `about` of each listed document is a bit of the result, and a tenth of it is its time. */
static uint64_t page_through(Store *store, const Filter *filter, size_t limit)
{
    uint64_t seen = 0;
    DocumentPage page = {.more = true};
    for (int turn = 0; page.more; turn++) {
        DocumentKey after = page.last;
        g_autoptr(Snapshot) listed =
            store_list_documents(store, "d", filter, turn ? &after : NULL, limit, &page, NULL);
        for (size_t i = 0; i < listed->document_count; i++) {
            const Document *document = &listed->documents[i];
            assert_int_equal(document->time, document->about / 10);
            assert_true(!(seen >> document->about & 1) && !(seen >> (10 * document->time + 10)));
            seen |= UINT64_C(1) << document->about;
        }
    }
    return seen;
}

static void test_documents_page_through_ties_and_delete_by_filter(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    for (int i = 0; i < 30; i++) {
        g_autofree char *id = g_strdup_printf("%d", i);
        write_documents(store, &(Document){id, i % 2 ? "odd" : NULL, i / 10, i, .text = "text"}, 1, 0);
    }
    assert_int_equal(page_through(store, &FILTER_ALL, 7), (1 << 30) - 1);
    assert_int_equal(page_through(store, &(Filter){LIST("odd"), NULL, 1, 1}, 2), 0xaa800);
    assert_int_equal(page_through(store, &(Filter){NULL, LIST("29", "3", "11", "12", "20", "11"), 1, 2}, 1),
                     1 << 11 | 1 << 12 | 1 << 20 | 1 << 29);
    assert_int_equal(page_through(store, &(Filter){NULL, LIST("29", "3", "11"), 0, 2}, 9),
                     1 << 3 | 1 << 11 | 1 << 29);

    size_t deleted;
    assert_succeeds(store_delete_documents(store, "d", &(Filter){LIST("odd"), NULL, 1, 1}, &deleted, &error));
    assert_int_equal(deleted, 5);
    assert_succeeds(
        store_delete_documents(store, "d", &(Filter){NULL, LIST("2", "11", "29"), 0, 9}, &deleted, &error));
    assert_int_equal(deleted, 2);
    assert_int_equal(store_figures(store).documents, 23);
}

static void test_many_documents_are_added_replaced_and_repeated_in_one_post(void **state)
{
    enum { COUNT = 100 };
    Store *store = ((Fixture *)*state)->store;
    char ids[COUNT][4];
    float vector[] = {1};
    Document documents[COUNT];
    for (int i = 0; i < COUNT; i++) {
        g_snprintf(ids[i], sizeof ids[i], "%d", i);
        documents[i] =
            (Document){i % 5 ? ids[i] : NULL, NULL, i, i, "old", .embedding = i < 40 ? vector : NULL};
    }
    assert_int_equal(write_documents(store, documents + 10, 80, 1), 80);
    for (int i = 21; i < 90; i += 10)
        documents[i] = (Document){ids[i], NULL, i, i, "new", .embedding = i < 30 ? vector : NULL};
    assert_int_equal(write_documents(store, documents, COUNT, 1), 20 + 7);
    assert_int_equal(write_documents(store, documents, COUNT, 1), 0);
    g_autoptr(DatasetRecord) record = store_dataset(store, "d", NULL);
    assert_true(record->documents == COUNT && record->embedding.embedded == 39);
    assert_int_equal(fixture_sql(*state, "SELECT count(*) FROM documents"), COUNT);
    assert_int_equal(fixture_sql(*state, "SELECT count(*) FROM documents WHERE text = 'new'"), 7);
}

static void test_a_selection_takes_each_document_by_both_of_its_times(void **state)
{
    enum { TIMES = 5, COUNT = TIMES * TIMES };
    Store *store = ((Fixture *)*state)->store;
    Document documents[COUNT];
    float vector[] = {1};
    for (int i = 0; i < COUNT; i++)
        documents[i] = (Document){.time = i / TIMES, .about = i % TIMES, .embedding = vector};
    write_documents(store, documents, COUNT, 1);
    for (int i = 0; i < COUNT * TIMES; i++) {
        Selection selection = {NULL, 0, true, i / COUNT, i / TIMES % TIMES, true, .documents_end = i % TIMES};
        g_autoptr(Snapshot) snapshot = store_snapshot(store, "d", &selection, NULL);
        size_t expected = 0;
        for (size_t d = 0; d < COUNT; d++)
            expected += selection_takes_document(&selection, &documents[d]);
        assert_int_equal(snapshot->document_count, expected);
        for (size_t d = 0; d < expected; d++)
            assert_true(selection_takes_document(&selection, &snapshot->documents[d]) &&
                        (d == 0 || snapshot->documents[d - 1].time <= snapshot->documents[d].time));
    }
}

static void test_a_snapshot_admits_only_documents_known_by_then(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Document documents[] = {{NULL, "a", 20, 20, "for the item", .embedding = (float[]){3}},
                            {NULL, NULL, 1, 12, "announced early", .embedding = (float[]){1}},
                            {NULL, NULL, 10, 2, "reported late", .embedding = (float[]){2}},
                            {NULL, NULL, 9, 9, "too old", .embedding = (float[]){0}},
                            {NULL, NULL, 21, 15, "not yet known", .embedding = (float[]){0}},
                            {NULL, "b", 15, 15, "another item's", .embedding = (float[]){0}},
                            {NULL, NULL, 15, 15, .text = "no embedding"}};
    write_documents(store, documents, G_N_ELEMENTS(documents), 1);
    Selection selection = {&(SeriesRange){"a", "y", 0, 20, 0}, 1, true, 10, .documents_to = 20};
    g_autoptr(Snapshot) snapshot = store_snapshot(store, "d", &selection, NULL);
    assert_true(snapshot->document_count == 3 && snapshot->embedding_width == 1);
    for (size_t i = 0; i < 3; i++)
        assert_true(snapshot->documents[i].embedding[0] == (float)i + 1 && !snapshot->documents[i].text);

    int64_t next;
    assert_true(store_next_document(store, "d", 15, &next, NULL) && next == 20);
    assert_true(store_next_document(store, "d", 21, &next, NULL) && next == TIME_LATEST);
}

static void test_a_forecast_never_reads_a_stale_document(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Selection selection = {&(SeriesRange){"a", "y", 0, 20, 0}, 1, true, 0, 20, true, .documents_end = 20};
    /* Each takes the row of the one that it replaces, and is then read afresh and as it was kept. */
    for (size_t turn = 0; turn < 3; turn++) {
        write_documents(store, &(Document){"same", "a", 5, 7, "text", .embedding = (float[]){(float)turn, 1}},
                        1, 2);
        for (size_t again = 0; again < 2; again++) {
            g_autoptr(Snapshot) snapshot = store_snapshot(store, "d", &selection, NULL);
            const Document *read = snapshot->documents;
            assert_true(snapshot->document_count == 1 && snapshot->embedding_width == 2);
            assert_true(read->time == 5 && read->about == 7 && read->embedding[0] == (float)turn);
            assert_string_equal(read->id, "same");
            assert_string_equal(read->item, "a");
        }
    }
}

static void test_a_shared_document_outlives_its_replacement(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Selection selection = {&(SeriesRange){"a", "y", 0, 20, 0}, 1, true, 0, 20, true, .documents_end = 20};
    write_documents(store, &(Document){"same", "a", 5, 7, "text", .embedding = (float[]){3, 1}}, 1, 2);
    snapshot_free(store_snapshot(store, "d", &selection, NULL));
    g_autoptr(Snapshot) first = store_snapshot(store, "d", &selection, NULL);
    g_autoptr(Snapshot) second = store_snapshot(store, "d", &selection, NULL);
    assert_ptr_equal(first->documents->embedding, second->documents->embedding);
    snapshot_drop_embeddings(second);
    write_documents(store, &(Document){"same", "a", 5, 7, "text", .embedding = (float[]){4, 1}}, 1, 2);
    g_autoptr(Snapshot) third = store_snapshot(store, "d", &selection, NULL);
    assert_true(first->documents->embedding[0] == 3 && third->documents->embedding[0] == 4);
    assert_string_equal(first->documents->id, "same");
}

static void test_attributes_keep_their_type_and_page_by_item(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Attribute attributes[] = {
        {"", "size", NULL, 0.1}, {"a", "size", NULL, 3}, {"a", "zip", "01234", 0}, {"b", "zip", "5", 0}};
    Snapshot table = {.attributes = attributes, .attribute_count = 4};
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));
    assert_int_equal(state_of(store).writes, 1);
    attributes[3] = (Attribute){"b", "zip", NULL, 5};
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));

    bool more;
    g_autoptr(Snapshot) first = store_list_attributes(store, "d", &FILTER_ALL, NULL, 2, &more, NULL);
    assert_true(more && first->attribute_count == 3 && first->attributes[0].number == 0.1);
    assert_string_equal(first->attributes[2].category, "01234");
    g_autoptr(Snapshot) second = store_list_attributes(store, "d", &FILTER_ALL, "a", 2, &more, NULL);
    assert_true(!more && second->attribute_count == 1);
    assert_true(!second->attributes->category && second->attributes->number == 5);

    size_t deleted;
    assert_succeeds(
        store_delete_attributes(store, "d", &(Filter){LIST("a", "b"), LIST("zip"), 0, 0}, &deleted, &error));
    g_autoptr(DatasetRecord) record = store_dataset(store, "d", NULL);
    assert_true(deleted == 2 && record->attributes == 2 && !record->has_times);
}

static void test_many_attributes_are_added_and_replaced_in_one_post(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    char items[41][4];
    Attribute attributes[G_N_ELEMENTS(items)];
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        g_snprintf(items[i], sizeof items[i], "%02zu", i);
        attributes[i] = (Attribute){items[i], "size", NULL, -1};
    }
    Snapshot table = {.attributes = attributes + 5, .attribute_count = 20};
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        attributes[i].number = (double)i;
    table = (Snapshot){.attributes = attributes, .attribute_count = G_N_ELEMENTS(items)};
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));
    assert_succeeds(store_write_attributes(store, "d", &table, NULL, &error));

    g_autoptr(DatasetRecord) record = store_dataset(store, "d", NULL);
    assert_true(record->attributes == G_N_ELEMENTS(items) && state_of(store).writes == 2);
    g_autoptr(Snapshot) all =
        store_list_attributes(store, "d", &FILTER_ALL, NULL, SIZE_MAX, &(bool){0}, NULL);
    assert_int_equal(all->attribute_count, G_N_ELEMENTS(items));
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        assert_true(g_str_equal(all->attributes[i].item, items[i]) && all->attributes[i].number == (double)i);
}

enum { CROWD = 3000 };

/* Every series has the step 0, and every third also the step 50. */
static void write_crowd(Store *store, const char *dataset)
{
    g_autoptr(Snapshot) table = snapshot_new(STEPS);
    for (int s = 0; s < CROWD; s++) {
        g_autofree char *item = g_strdup_printf("%04d", s);
        Series *series = table_add(table, item, "y", s % 3 ? 1 : 2);
        for (size_t p = 0; p < series->count; p++) {
            series->times[p] = 50 * (int64_t)p;
            series->values[p] = s;
        }
    }
    assert_succeeds(store_write_points(store, dataset, table, NULL, &error));
}

static void test_pages_of_many_series_miss_and_repeat_none(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    write_crowd(store, "d");
    Filter filter = {.from = 1, .to = TIME_LATEST};
    bool more;
    g_autoptr(Snapshot) first = store_list_points(store, "d", &filter, NULL, 700, &more, NULL);
    assert_true(more);
    assert_int_equal(first->series_count, 700);
    PointKey after = {first->series[699].item, first->series[699].field, 50};
    g_autoptr(Snapshot) second = store_list_points(store, "d", &filter, &after, 700, &more, NULL);
    assert_false(more);
    assert_int_equal(second->series_count, CROWD / 3 - 700);
    for (size_t s = 0; s < CROWD / 3; s++)
        assert_int_equal((s < 700 ? &first->series[s] : &second->series[s - 700])->values[0], 3 * s);
}

static void sweep_briefly(Store *store, void *is_done)
{
    *(bool *)is_done = retention_sweep(store, g_get_monotonic_time() + 1000);
}

static void test_a_sweep_in_slices_passes_over_no_series(void **state)
{
    Fixture *fixture = *state;
    write_crowd(fixture->store, "d");
    write_crowd(fixture->store, "other");
    assert_succeeds(set_retention(fixture->store, PERIOD_STEPS, 100, &error));
    for (int64_t newest = 140; newest < 300; newest += 100) {
        assert_succeeds(write_steps(fixture->store, "z", newest, 1, &error));
        for (bool is_done = false; !is_done;)
            assert_succeeds(store_write_alone(fixture->store, sweep_briefly, &is_done, &error));
        assert_int_equal(count_points(fixture->store, "d"), newest == 140 ? CROWD / 3 + 1 : 2);
    }
    assert_succeeds(store_tidy(fixture->store, &error));
    assert_succeeds(store_delete_dataset(fixture->store, "other", &error));
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM series"), 1);
    assert_int_equal(fixture_sql(fixture, "SELECT count(DISTINCT series) FROM chunks"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_revisions_only_rise_and_settings_survive_a_restart),
        STORE_TEST(test_retention_counts_back_from_the_newest_step),
        STORE_TEST(test_a_point_in_the_future_does_not_expire_the_present),
        STORE_TEST(test_a_document_is_replaced_by_id_and_never_stored_twice),
        STORE_TEST(test_documents_page_through_ties_and_delete_by_filter),
        STORE_TEST(test_many_documents_are_added_replaced_and_repeated_in_one_post),
        STORE_TEST(test_a_selection_takes_each_document_by_both_of_its_times),
        STORE_TEST(test_a_snapshot_admits_only_documents_known_by_then),
        STORE_TEST(test_a_forecast_never_reads_a_stale_document),
        STORE_TEST(test_a_shared_document_outlives_its_replacement),
        STORE_TEST(test_attributes_keep_their_type_and_page_by_item),
        STORE_TEST(test_many_attributes_are_added_and_replaced_in_one_post),
        STORE_TEST(test_pages_of_many_series_miss_and_repeat_none),
        STORE_TEST(test_a_sweep_in_slices_passes_over_no_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
