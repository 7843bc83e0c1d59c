#include "core/base/archive.h"

#include <string.h>

#include "core/base/json_text.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

Archive archive_for_saving(void)
{
    return (Archive){.format = ARCHIVE_FORMAT};
}

GBytes *archive_finish(Archive *archive)
{
    if (archive->failed) {
        g_clear_pointer(&archive->bytes, g_free);
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&archive->bytes), archive->position);
}

Archive archive_for_loading(const void *bytes, size_t size)
{
    return (Archive){.loading = true, .format = ARCHIVE_FORMAT, .bytes = (uint8_t *)bytes, .size = size};
}

bool archive_require(Archive *archive, bool condition)
{
    archive->failed |= !condition;
    return archive_ok(archive);
}

static size_t bytes_left(const Archive *archive)
{
    return archive->size - archive->position;
}

static bool make_room(Archive *archive, size_t size)
{
    if (size <= bytes_left(archive))
        return true;
    size_t grown = 2 * archive->size + size;
    uint8_t *bytes = archive->loading ? NULL : g_try_realloc(archive->bytes, grown);
    if (!bytes)
        return false;
    archive->bytes = bytes;
    archive->size = grown;
    return true;
}

void archive_raw(Archive *archive, void *data, size_t size)
{
    if (size == 0)
        return;
    if (!archive_require(archive, archive_ok(archive) && make_room(archive, size))) {
        if (archive->loading)
            memset(data, 0, size);
        return;
    }
    if (archive->loading)
        memcpy(data, archive->bytes + archive->position, size);
    else
        memcpy(archive->bytes + archive->position, data, size);
    archive->position += size;
}

void archive_skip(Archive *archive, size_t size)
{
    if (archive_require(archive, size <= bytes_left(archive)))
        archive->position += size;
}

void archive_bool(Archive *archive, bool *value)
{
    uint8_t byte = *value;
    ARCHIVE_VALUE(archive, byte);
    if (archive->loading)
        *value = byte != 0;
}

void archive_size(Archive *archive, size_t *value, size_t most)
{
    uint64_t wide = *value;
    ARCHIVE_VALUE(archive, wide);
    if (archive->loading)
        *value = archive_require(archive, wide <= most) ? wide : 0;
}

void archive_positive(Archive *archive, size_t *value, size_t most)
{
    archive_size(archive, value, most);
    archive_require(archive, *value > 0);
}

void archive_horizon(Archive *archive, size_t *horizon, size_t most)
{
    archive_positive(archive, horizon, most);
    ARCHIVE_REQUIRE_SHARED(archive, *horizon == archive->shared->horizon);
}

void archive_count(Archive *archive, size_t *count)
{
    archive_size(archive, count, archive->loading ? bytes_left(archive) : SIZE_MAX);
}

void archive_array(Archive *archive, void *pointer_to_array, size_t count, size_t element_size)
{
    void **array = pointer_to_array;
    if (archive->loading) {
        bool fits = archive_ok(archive) && count <= bytes_left(archive) / element_size;
        *array = fits ? g_try_malloc_n(MAX(count, 1), element_size) : NULL;
        if (!archive_require(archive, *array != NULL))
            return;
    }
    archive_raw(archive, *array, count * element_size);
}

void archive_string(Archive *archive, char **text)
{
    size_t size = !archive->loading && *text ? strlen(*text) + 1 : 0;
    archive_count(archive, &size);
    if (size == 0)
        return;
    archive_array(archive, text, size, 1);
    if (archive->loading && *text) {
        (*text)[size - 1] = '\0';
        archive_require(archive, g_utf8_validate(*text, -1, NULL));
    }
}

size_t archive_strings(Archive *archive, char ***texts)
{
    size_t count = *texts ? g_strv_length(*texts) : 0;
    archive_count(archive, &count);
    if (archive->loading)
        *texts = g_new0(char *, count + 1);
    for (size_t k = 0; *texts && k < count && archive_ok(archive); k++) {
        archive_string(archive, &(*texts)[k]);
        archive_require(archive, (*texts)[k] != NULL);
    }
    return count;
}

void archive_strings_or_none(Archive *archive, char ***texts)
{
    bool is_present = *texts != NULL;
    archive_bool(archive, &is_present);
    if (is_present)
        archive_strings(archive, texts);
}

void archive_json(Archive *archive, json_t **json)
{
    g_autofree char *text = archive->loading ? NULL : json_text(*json);
    archive_string(archive, &text);
    if (archive->loading && text)
        *json = json_loads(text, 0, NULL);
    archive_require(archive, !text == !*json);
}

void archive_bytes(Archive *archive, GBytes **bytes)
{
    size_t size = 0;
    uint8_t *data = !archive->loading && *bytes ? (uint8_t *)g_bytes_get_data(*bytes, &size) : NULL;
    archive_count(archive, &size);
    if (size == 0)
        return;
    ARCHIVE_ARRAY(archive, data, size);
    if (archive->loading && data)
        *bytes = g_bytes_new_take(data, size);
}
