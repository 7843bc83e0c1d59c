#include "tests/formats/tables.h"

#include <stdlib.h>

void posts_clear(Posts *posts)
{
    free(posts->memory);
    table_free(posts->table);
    g_free(posts->text);
}

static const char *keep(Posts *posts, char *text)
{
    g_free(posts->text);
    return posts->text = text;
}

static const char *look_up(void *parameters, const char *name)
{
    return g_hash_table_lookup(parameters, name);
}

static void remember(Posts *posts, const char *patch)
{
    json_auto_t *memory = json_loads(posts->memory ? posts->memory : "{}", 0, NULL);
    json_auto_t *changes = json_loads(patch, 0, NULL);
    assert_int_equal(json_object_update_recursive(memory, changes), 0);
    free(posts->memory);
    posts->memory = json_dumps(memory, 0);
}

const char *post_bytes(Posts *posts, const void *body, size_t size, const char *query)
{
    g_autoptr(GHashTable) parameters = g_uri_parse_params(query, -1, "&", 0, NULL);
    /* A copy of the exact size lets the sanitizer see a read past the end. */
    g_autofree void *exact = g_memdup2(body, size);
    g_autoptr(GError) error = NULL;
    TableRequest request = {.kind = posts->kind,
                            .body = exact,
                            .size = size,
                            .max_size = 1 << 20,
                            .parameter = look_up,
                            .context = parameters,
                            .timeline = posts->timeline,
                            .has_times = posts->has_times,
                            .memory = posts->memory};
    Table *table = table_read(&request, &error);
    if (!table) {
        assert_true(error && g_utf8_validate(error->message, -1, NULL));
        return keep(posts, g_strconcat("error: ", error ? error->message : "", NULL));
    }
    assert_null(error);
    table_free(posts->table);
    posts->table = table;
    posts->timeline = table->snapshot->timeline;
    posts->has_times |= table->snapshot->series_count || table->snapshot->document_count;
    if (table->memory)
        remember(posts, table->memory);
    g_autoptr(GBytes) listing =
        (posts->kind == TABLE_POINTS      ? listing_points
         : posts->kind == TABLE_DOCUMENTS ? listing_documents
                                          : listing_attributes)(table->snapshot, FORMAT_CSV, NULL);
    return keep(posts, g_strdup(strchr(g_bytes_get_data(listing, NULL), '\n') + 1));
}

const char *post(Posts *posts, const char *body, const char *query)
{
    return post_bytes(posts, body, strlen(body), query);
}

const char *posts_read_as(Posts *posts, const char *key)
{
    char *dumped = json_dumps(json_object_get(posts->table->read_as, key), JSON_COMPACT | JSON_ENCODE_ANY);
    keep(posts, g_strdup(dumped ? dumped : ""));
    free(dumped);
    return posts->text;
}

void assert_tables_read(TableKind kind, const TableCase *cases, size_t count)
{
    for (const TableCase *one = cases; one < cases + count; one++) {
        g_auto(Posts) posts = {.kind = kind};
        if (strcmp(post(&posts, one->body, one->query), one->expected) != 0)
            fail_msg("%s\ngave\n%s\nrather than\n%s", one->body, posts.text, one->expected);
    }
}

void assert_tables_refused(TableKind kind, const TableCase *cases, size_t count)
{
    for (const TableCase *one = cases; one < cases + count; one++) {
        g_auto(Posts) posts = {.kind = kind};
        if (!g_str_has_prefix(post(&posts, one->body, one->query), "error: ") ||
            !strstr(posts.text, one->expected))
            fail_msg("%s\ngave\n%s\nrather than an error with\n%s", one->body, posts.text, one->expected);
    }
}
