#include "tests/storage/workload.h"

#include "storage/attributes.h"
#include "storage/documents.h"
#include "storage/feeds.h"
#include "storage/jobs.h"

#define LONG_TEXT 5000
#define JOB 1

static bool write_two_series(Store *store, int64_t first, size_t count, GError **error)
{
    g_autoptr(Snapshot) table = table_of_steps("a", first, count);
    Series *second = table_add(table, "b", "y", count);
    for (size_t i = 0; i < count; i++) {
        second->times[i] = first + (int64_t)(i + i / 3);
        second->values[i] = (double)count + 0.1;
    }
    return store_write_points(store, "d", table, NULL, error);
}

static bool write_feed(Store *store, GError **error)
{
    g_autoptr(Snapshot) table = table_of_steps("host=a", 1, 3);
    Feed feed = {.series = table->series, .series_count = 1};
    return store_write_feed(store, "fed", &feed, &(FeedOutcome){0}, error);
}

bool workload_documents(Store *store, size_t count, GError **error)
{
    g_autoptr(Snapshot) table = snapshot_new(STEPS);
    table->documents = g_new(Document, count);
    for (int64_t i = 0; table->document_count < count; i++)
        table->documents[table->document_count++] =
            (Document){.time = 500 * i, .text = g_strnfill(LONG_TEXT, 'n')};
    return store_write_documents(store, "d", table, NULL, &(size_t){0}, error);
}

bool workload_attributes(Store *store, size_t count, GError **error)
{
    g_autoptr(Snapshot) table = snapshot_new(STEPS);
    table->attributes = g_new(Attribute, count);
    g_autofree char *name = g_strnfill(200, 'k'), *category = g_strnfill(600, 'c');
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; table->attribute_count < count; i++) {
        g_ptr_array_add(items, g_strdup_printf("%04d", i));
        table->attributes[table->attribute_count++] = (Attribute){items->pdata[i], name, category, 0};
    }
    return store_write_attributes(store, "d", table, NULL, error);
}

static bool store_a_version(Store *store, bool provisional, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_strnfill(LONG_TEXT, provisional ? '1' : '2'), LONG_TEXT);
    NewVersion version = {1, "linear", "{}", "{}", bytes, true, 0, provisional};
    if (provisional)
        return store_add_version(store, JOB, &version, error);
    g_autoptr(JobRecord) job =
        store_end_job(store, JOB, &(JobEnd){.state = JOB_SUCCEEDED, .version = &version}, error);
    return job;
}

static bool model_step(Store *store, WorkStep step, GError **error)
{
    if (step == STEP_TRAINING) {
        g_autoptr(JobRecord) job = store_start_job(store, JOB, error);
        return job;
    }
    g_autoptr(ModelRecord) model =
        step == STEP_PIN
            ? store_pin_version(store, "m", 1, error)
            : store_put_model(store, &(ModelOrder){"m", "d", "{}", "spec"}, &(bool){0}, &(int64_t){0}, error);
    return model;
}

bool workload_step(Store *store, WorkStep step, GError **error)
{
    size_t deleted;
    switch (step) {
    case STEP_SMALL_TABLE:
        return write_two_series(store, 0, 5, error);
    case STEP_LARGE_TABLE:
        return write_two_series(store, 3, 1100, error);
    case STEP_FEED:
        return write_feed(store, error);
    case STEP_DOCUMENTS:
        return workload_documents(store, 3, error);
    case STEP_ATTRIBUTES:
        return workload_attributes(store, 2, error);
    case STEP_OVERWRITE:
        return write_two_series(store, 1090, 20, error);
    case STEP_FOLD:
        return store_tidy(store, error);
    case STEP_PROVISIONAL:
    case STEP_PROMOTION:
        return store_a_version(store, step == STEP_PROVISIONAL, error);
    case STEP_LATER_TABLE:
        return write_two_series(store, 1500, 120, error);
    case STEP_DELETE_DOCUMENTS:
        return store_delete_documents(store, "d", &(Filter){.from = 1000, .to = 1000}, &deleted, error);
    case STEP_DELETE_ATTRIBUTES:
        return store_delete_attributes(store, "d", &(Filter){.items = LIST("0000")}, &deleted, error);
    case STEP_RETENTION:
        return store_configure_dataset(
            store, "d", &(DatasetSettings){.sets_retention = true, .retention = {PERIOD_STEPS, 1400}}, error);
    case STEP_DELETE_POINTS:
        return store_delete_points(store, "d", &(Filter){.from = 400, .to = 1200}, &deleted, error);
    case STEP_DELETE_DATASET:
        return store_delete_dataset(store, "fed", error);
    default:
        return model_step(store, step, error);
    }
}

static void describe_bytes(GString *text, const void *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_string_append_printf(text, " %zu:%08x", size, g_bytes_hash(bytes));
}

static bool describe_points(Store *store, const char *dataset, GString *text, GError **error)
{
    g_autoptr(Snapshot) points =
        store_list_points(store, dataset, &FILTER_ALL, NULL, SIZE_MAX, &(bool){0}, error);
    for (size_t i = 0; points && i < points->series_count; i++) {
        const Series *series = &points->series[i];
        g_string_append_printf(text, "\n%s %s", series->item, series->field);
        describe_bytes(text, series->times, series->count * sizeof *series->times);
        describe_bytes(text, series->values, series->count * sizeof *series->values);
    }
    return points;
}

static bool describe_texts(Store *store, const char *dataset, GString *text, GError **error)
{
    g_autoptr(Snapshot) news =
        store_list_documents(store, dataset, &FILTER_ALL, NULL, SIZE_MAX, &(DocumentPage){0}, error);
    g_autoptr(Snapshot) items =
        news ? store_list_attributes(store, dataset, &FILTER_ALL, NULL, SIZE_MAX, &(bool){0}, error) : NULL;
    for (size_t i = 0; news && i < news->document_count; i++)
        describe_bytes(text, news->documents[i].text, strlen(news->documents[i].text));
    for (size_t i = 0; items && i < items->attribute_count; i++)
        g_string_append_printf(text, " %s", items->attributes[i].item);
    return items;
}

static bool describe_model(Store *store, const ModelRecord *model, GString *text, GError **error)
{
    g_autoptr(JobRecord) job = store_job(store, JOB, error);
    if (!job)
        return false;
    g_string_append_printf(text, "\nversion %d of %d, job %s", (int)model->active, (int)model->last_number,
                           job_state_name(job->state));
    if (!model->active)
        return true;
    g_autoptr(GBytes) bytes = store_version_bytes(store, model->active_id, error);
    /* Of a version's bytes only the start: they carry a checksum of their own, which storage does not read.
     */
    if (bytes)
        g_string_append_printf(text, " %zu %.8s", g_bytes_get_size(bytes),
                               (const char *)g_bytes_get_data(bytes, NULL));
    return bytes;
}

char *workload_describe(Store *store, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) datasets = store_datasets(store), models = store_models(store, error);
    if (!models || (models->len && !describe_model(store, models->pdata[0], text, error)))
        return NULL;
    for (size_t i = 0; i < datasets->len; i++) {
        const DatasetRecord *dataset = datasets->pdata[i];
        g_string_append_printf(text, "\n%s: %zu series, %zu documents, %zu attributes, %d writes",
                               dataset->name, dataset->series, dataset->documents, dataset->attributes,
                               (int)dataset->state.writes);
        if (!describe_points(store, dataset->name, text, error) ||
            !describe_texts(store, dataset->name, text, error))
            return NULL;
    }
    return g_strdup(text->str);
}
