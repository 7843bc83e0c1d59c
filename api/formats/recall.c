/* A dataset may remember a column for each of its items. Passing over one with yajl costs a small part of
 * what its objects would, so the text is thinned before jansson sees it. */
#include "api/formats/recall.h"

#include <yajl/yajl_parse.h>

/* Objects nest as the kinds, a kind's roles and "columns", the columns, and a column's notes. */
enum { IN_KINDS = 1, IN_KIND, IN_COLUMNS, IN_NOTES };

typedef struct {
    yajl_handle parser;
    const char *text, *kind;
    const Sheet *sheet;
    GString *thinned, *key;
    size_t passed; /* bytes of the text that have been copied or left out */
    size_t depth, left_out;
    bool is_own_kind, is_wanted;
} Thinner;

static void copy_so_far(Thinner *thinner)
{
    size_t end = yajl_get_bytes_consumed(thinner->parser);
    const char *from = thinner->text + thinner->passed;
    /* The comma before a column goes if all before it did. */
    if (thinner->depth == IN_NOTES && thinner->thinned->str[thinner->thinned->len - 1] == '{')
        from += strspn(from, ", \t\r\n");
    g_string_append_len(thinner->thinned, from, thinner->text + end - from);
    thinner->passed = end;
}

static int on_object(void *context)
{
    Thinner *thinner = context;
    if (++thinner->depth == IN_COLUMNS)
        copy_so_far(thinner);
    return true;
}

static int on_key(void *context, const unsigned char *name, size_t length)
{
    Thinner *thinner = context;
    const char *key =
        g_string_append_len(g_string_truncate(thinner->key, 0), (const char *)name, (gssize)length)->str;
    if (thinner->depth == IN_KINDS)
        thinner->is_own_kind = strcmp(key, thinner->kind) == 0;
    else if (thinner->depth == IN_COLUMNS)
        thinner->is_wanted = g_hash_table_contains(thinner->sheet->by_name, key);
    else if (thinner->depth == IN_NOTES)
        thinner->is_wanted |= strcmp(key, "holds") == 0;
    return true;
}

static int on_object_end(void *context)
{
    Thinner *thinner = context;
    if (thinner->depth == IN_NOTES && !thinner->is_wanted) {
        thinner->passed = yajl_get_bytes_consumed(thinner->parser);
        thinner->left_out += thinner->is_own_kind;
    } else {
        copy_so_far(thinner);
    }
    thinner->depth--;
    return true;
}

json_t *recall_for_sheet(const char *memory, const char *kind, const Sheet *sheet, size_t *left_out)
{
    static const yajl_callbacks callbacks = {
        .yajl_start_map = on_object, .yajl_map_key = on_key, .yajl_end_map = on_object_end};
    *left_out = 0;
    if (!memory)
        return NULL;
    g_autoptr(GString) thinned = g_string_new(NULL), key = g_string_new(NULL);
    Thinner thinner = {.text = memory, .kind = kind, .sheet = sheet, .thinned = thinned, .key = key};
    thinner.parser = yajl_alloc(&callbacks, NULL, &thinner);
    yajl_status status = yajl_parse(thinner.parser, (const unsigned char *)memory, strlen(memory));
    yajl_free(thinner.parser);
    *left_out = thinner.left_out;
    return status == yajl_status_ok ? json_loadb(thinned->str, thinned->len, 0, NULL) : NULL;
}
