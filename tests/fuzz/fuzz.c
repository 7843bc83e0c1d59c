#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#include "core/series/calendar.h"

const FuzzTarget *const fuzz_targets[] = {&fuzz_tables, &fuzz_times,  &fuzz_feeds,
                                          &fuzz_specs,  &fuzz_models, NULL};

static GBytes *unescaped(const char *text)
{
    GString *bytes = g_string_new(NULL);
    while (*text) {
        bool is_escape =
            text[0] == '\\' && text[1] == 'x' && g_ascii_isxdigit(text[2]) && g_ascii_isxdigit(text[3]);
        int byte = is_escape ? 16 * g_ascii_xdigit_value(text[2]) + g_ascii_xdigit_value(text[3]) : *text;
        g_string_append_c(bytes, (char)byte);
        text += is_escape ? 4 : 1;
    }
    return g_string_free_to_bytes(bytes);
}

GPtrArray *fuzz_seeds(const FuzzTarget *target)
{
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (target->make_seeds)
        target->make_seeds(seeds);
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/tests/fuzz/seeds/%s.txt", target->name),
                    *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return seeds;
    g_auto(GStrv) inputs = g_strsplit(text, "\n----\n", -1);
    for (char **input = inputs; *input && **input; input++)
        g_ptr_array_add(seeds, unescaped(*input));
    return seeds;
}

GBytes *fuzz_take(const char **data, size_t *size, char separator)
{
    const char *start = *data, *end = memchr(start, separator, *size);
    size_t length = end ? (size_t)(end - start) : *size, taken = length + (end != NULL);
    *data += taken;
    *size -= taken;
    return length ? g_bytes_new(start, length) : g_bytes_new_static("", 0);
}

char *fuzz_take_text(const char **data, size_t *size, char separator)
{
    const char *start = *data, *end;
    g_autoptr(GBytes) taken = fuzz_take(data, size, separator);
    g_utf8_validate_len(start, g_bytes_get_size(taken), &end);
    return g_strndup(start, (size_t)(end - start));
}

bool fuzz_outcome(bool succeeded, GError **error)
{
    if (succeeded) {
        g_assert_no_error(*error);
        return true;
    }
    g_assert(*error && (*error)->domain == FORECASTD_ERROR && *(*error)->message);
    g_assert_cmpint((*error)->code, !=, ERROR_INTERNAL);
    g_clear_error(error);
    return false;
}

static void check_text(const char *text)
{
    g_assert(!text || g_utf8_validate(text, -1, NULL));
}

static void check_time(int64_t time, const Timeline *timeline)
{
    g_assert_cmpint(time, >=, timeline->counts_steps ? -STEP_LIMIT : CALENDAR_FIRST - DAY);
    g_assert_cmpint(time, <=, timeline->counts_steps ? STEP_LIMIT : CALENDAR_LAST + DAY);
}

void fuzz_check_series(const Series *series, const Timeline *timeline)
{
    g_assert(series->count > 0 && series->item && series->field);
    check_text(series->item);
    check_text(series->field);
    for (size_t i = 0; i < series->count; i++) {
        check_time(series->times[i], timeline);
        g_assert(i == 0 || series->times[i - 1] < series->times[i]);
        g_assert(isfinite(series->values[i]));
    }
}

static void check_points(const Snapshot *snapshot)
{
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        fuzz_check_series(series, &snapshot->timeline);
        g_assert(s == 0 ||
                 series_name_compare(series[-1].item, series[-1].field, series->item, series->field) < 0);
        const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
        for (size_t i = 0; dictionary && i < series->count; i++) {
            g_assert(series->values[i] >= 0 && series->values[i] < dictionary->texts->len);
            g_assert(*dictionary_text(dictionary, series->values[i]));
            check_text(dictionary_text(dictionary, series->values[i]));
        }
    }
}

static void check_documents(const Snapshot *snapshot)
{
    for (size_t d = 0; d < snapshot->document_count; d++) {
        const Document *document = &snapshot->documents[d];
        check_text(document->id);
        check_text(document->item);
        check_text(document->text);
        check_time(document->time, &snapshot->timeline);
        check_time(document->about, &snapshot->timeline);
        for (size_t i = 0; document->embedding && i < snapshot->embedding_width; i++)
            g_assert(isfinite(document->embedding[i]));
    }
}

static void check_attributes(const Snapshot *snapshot)
{
    for (size_t a = 0; a < snapshot->attribute_count; a++) {
        const Attribute *one = &snapshot->attributes[a];
        check_text(one->item);
        check_text(one->name);
        check_text(one->category);
        g_assert(one->category || isfinite(one->number));
        g_assert(a == 0 || series_name_compare(one[-1].item, one[-1].name, one->item, one->name) < 0);
    }
}

void fuzz_check_snapshot(const Snapshot *snapshot)
{
    check_points(snapshot);
    check_documents(snapshot);
    check_attributes(snapshot);
}

void fuzz_check_json(GBytes *text)
{
    g_assert(text);
    json_error_t fault;
    json_auto_t *json =
        json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), JSON_DECODE_INT_AS_REAL, &fault);
    if (!json)
        g_error("%s at byte %d of what should be JSON", fault.text, fault.position);
    g_bytes_unref(text);
}
