#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "core/series/snapshot.h"

/* The length of one of the snapshot's arrays, which loading also allocates. */
static void transfer_length(Archive *archive, void *pointer_to_array, size_t *count, size_t element_size)
{
    archive_count(archive, count);
    if (!archive->loading)
        return;
    void **array = pointer_to_array;
    *array = memory_take(*count, element_size, NULL);
    *count = archive_require(archive, *array != NULL) ? *count : 0;
}
#define TRANSFER_LENGTH(archive, array, count) transfer_length((archive), &(array), &(count), sizeof *(array))

/* Saves the keys of a table, which may be NULL. Returns those that were saved or loaded, for g_strfreev. */
static char **transfer_keys(Archive *archive, GHashTable *table)
{
    g_autofree void **borrowed = table ? g_hash_table_get_keys_as_array(table, NULL) : NULL;
    char **keys = g_strdupv((char **)borrowed);
    archive_strings_or_none(archive, &keys);
    return keys;
}

/* The core reads only the keys of such tables. */
static void transfer_set(Archive *archive, GHashTable **set)
{
    g_auto(GStrv) keys = transfer_keys(archive, *set);
    if (!archive->loading || !keys)
        return;
    *set = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    for (char **key = keys; *key; key++)
        g_hash_table_add(*set, g_strdup(*key));
}

static void transfer_dictionary(Archive *archive, Dictionary *dictionary)
{
    size_t count = dictionary->texts->len;
    archive_count(archive, &count);
    for (size_t code = 0; code < count && archive_ok(archive); code++) {
        g_autofree char *text = archive->loading ? NULL : g_strdup(dictionary->texts->pdata[code]);
        archive_string(archive, &text);
        if (archive->loading)
            archive_require(archive, text && dictionary_add(dictionary, text) == code);
    }
}

static void transfer_dictionaries(Archive *archive, Snapshot *snapshot)
{
    g_auto(GStrv) fields = transfer_keys(archive, snapshot->dictionaries);
    for (char **field = fields; field && *field; field++)
        transfer_dictionary(archive, archive->loading ? snapshot_add_dictionary(snapshot, *field)
                                                      : g_hash_table_lookup(snapshot->dictionaries, *field));
}

static bool points_are_sound(const Snapshot *snapshot, const Series *series)
{
    const Dictionary *dictionary = snapshot_dictionary(snapshot, series->field);
    bool sound = series->count > 0 && archive_time_fits(series->times[0]) &&
                 archive_time_fits(series->times[series->count - 1]);
    for (size_t k = 0; k < series->count; k++) {
        double value = series->values[k];
        sound &= dictionary ? value >= 0 && value < dictionary->texts->len : isfinite(value) != 0;
        sound &= k == 0 || series->times[k - 1] < series->times[k];
    }
    return sound;
}

static void transfer_series(Archive *archive, const Snapshot *snapshot, Series *series)
{
    archive_string(archive, &series->item);
    archive_string(archive, &series->field);
    archive_count(archive, &series->count);
    ARCHIVE_ARRAY(archive, series->times, series->count);
    ARCHIVE_ARRAY(archive, series->values, series->count);
    if (archive->loading && archive_ok(archive))
        archive_require(archive, series->item && series->field && points_are_sound(snapshot, series));
}

static void transfer_document(Archive *archive, Document *document, size_t width)
{
    archive_string(archive, &document->id);
    archive_string(archive, &document->item);
    archive_string(archive, &document->text);
    ARCHIVE_VALUE(archive, document->time);
    ARCHIVE_VALUE(archive, document->about);
    bool is_embedded = document->embedding != NULL;
    archive_bool(archive, &is_embedded);
    if (is_embedded)
        ARCHIVE_ARRAY(archive, document->embedding, width);
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Moves a loaded text to the bytes that lie between *room and `end`. */
static char *load_text(Archive *archive, char **room, const char *end)
{
    g_autofree char *text = NULL;
    archive_string(archive, &text);
    size_t size = text_size(text);
    if (!text || !archive_require(archive, size <= (size_t)(end - *room)))
        return NULL;
    *room += size;
    return memcpy(*room - size, text, size);
}

static void load_attributes(Archive *archive, Snapshot *snapshot)
{
    size_t count = 0, text_bytes = 0;
    archive_count(archive, &count);
    archive_count(archive, &text_bytes);
    Attribute *all = snapshot->attributes = memory_take(count * sizeof(Attribute) + text_bytes, 1, NULL);
    if (!archive_require(archive, all != NULL))
        return;
    snapshot->attribute_count = count;
    char *room = (char *)(all + count), *end = room + text_bytes;
    for (Attribute *attribute = all; attribute < all + count && archive_ok(archive); attribute++) {
        attribute->item = load_text(archive, &room, end);
        attribute->name = load_text(archive, &room, end);
        attribute->category = load_text(archive, &room, end);
        ARCHIVE_VALUE(archive, attribute->number);
        archive_require(archive, attribute->item && attribute->name);
    }
}

static void save_attributes(Archive *archive, Attribute *all, size_t count)
{
    size_t text_bytes = 0;
    for (size_t a = 0; a < count; a++)
        text_bytes += text_size(all[a].item) + text_size(all[a].name) + text_size(all[a].category);
    archive_count(archive, &count);
    archive_count(archive, &text_bytes);
    for (size_t a = 0; a < count; a++) {
        archive_string(archive, &all[a].item);
        archive_string(archive, &all[a].name);
        archive_string(archive, &all[a].category);
        ARCHIVE_VALUE(archive, all[a].number);
    }
}

static void transfer_traits(Archive *archive, Snapshot *snapshot)
{
    g_autofree char *embedder = g_strdup(snapshot->embedder), *offsets = offsets_format(&snapshot->offsets);
    timeline_transfer(archive, &snapshot->timeline);
    archive_string(archive, &embedder);
    archive_string(archive, &offsets);
    archive_size(archive, &snapshot->embedding_width, SIZE_MAX);
    archive_size(archive, &snapshot->documents_waiting, SIZE_MAX);
    transfer_set(archive, &snapshot->fed_fields);
    transfer_set(archive, &snapshot->counters);
    transfer_dictionaries(archive, snapshot);
    if (!archive->loading)
        return;
    snapshot->embedder = g_intern_string(embedder);
    snapshot->offsets = offsets_parse(offsets);
}

void snapshot_transfer(Archive *archive, Snapshot *snapshot)
{
    transfer_traits(archive, snapshot);
    TRANSFER_LENGTH(archive, snapshot->series, snapshot->series_count);
    for (size_t s = 0; s < snapshot->series_count && archive_ok(archive); s++)
        transfer_series(archive, snapshot, &snapshot->series[s]);
    TRANSFER_LENGTH(archive, snapshot->documents, snapshot->document_count);
    for (size_t d = 0; d < snapshot->document_count && archive_ok(archive); d++)
        transfer_document(archive, &snapshot->documents[d], snapshot->embedding_width);
    if (archive->loading)
        load_attributes(archive, snapshot);
    else
        save_attributes(archive, snapshot->attributes, snapshot->attribute_count);
}
