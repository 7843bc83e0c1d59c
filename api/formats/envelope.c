#include "api/formats/envelope.h"

#include <yajl/yajl_parse.h>

#include "api/formats/sheet.h"
#include "core/base/account.h"

#define LONGEST_KEY_SHOWN 64
/* The parser takes memory for each level. An embedding in a row of a table lies at the fourth. */
#define MOST_DEPTH 32

typedef struct {
    yajl_handle parser;
    Cell text;
    const char *const *keys;
    GBytes **parts;
    size_t depth, start;
    size_t key;       /* the position of the key whose value is being read; SIZE_MAX for a foreign one */
    unsigned seen;    /* a bit for each key */
    bool nests;       /* it holds an object, which no table's cell does */
    bool has_foreign; /* a key that is not among `keys` */
    GError *fault;    /* the first, which counts only if this proves to be an envelope */
} Splitter;

#define NOTE(splitter, ...) (void)((splitter)->fault || FAIL(&(splitter)->fault, ERROR_INVALID, __VA_ARGS__))

static bool is_at_part(const Splitter *splitter)
{
    return splitter->depth == 1 && splitter->key != SIZE_MAX;
}

static int on_key(void *context, const unsigned char *name, size_t length)
{
    Splitter *splitter = context;
    if (splitter->depth != 1)
        return true;
    splitter->key = SIZE_MAX;
    for (size_t k = 0; splitter->keys[k]; k++)
        if (strlen(splitter->keys[k]) == length && memcmp(splitter->keys[k], name, length) == 0)
            splitter->key = k;
    if (splitter->key == SIZE_MAX) {
        g_autofree char *keys = splitter->fault ? NULL : g_strjoinv(" and ", (char **)splitter->keys);
        g_autofree char *shown = g_utf8_make_valid((const char *)name, MIN(length, LONGEST_KEY_SHOWN));
        NOTE(splitter, "this call's body has no key \"%s\"; its keys are %s", shown, keys);
        splitter->has_foreign = true;
    } else if (splitter->seen & 1U << splitter->key) {
        NOTE(splitter, "the key \"%s\" stands twice in the body; remove one", splitter->keys[splitter->key]);
        splitter->key = SIZE_MAX;
    } else {
        splitter->seen |= 1U << splitter->key;
    }
    return true;
}

static int on_array(void *context)
{
    Splitter *splitter = context;
    if (splitter->depth++ == 1)
        splitter->start = yajl_get_bytes_consumed(splitter->parser) - 1;
    if (splitter->depth > MOST_DEPTH)
        NOTE(splitter, "the body is nested more than %d deep; send flat tables", MOST_DEPTH);
    return splitter->depth <= MOST_DEPTH;
}

static int on_object(void *context)
{
    Splitter *splitter = context;
    splitter->nests |= splitter->depth > 0;
    return on_array(context);
}

static int on_end(void *context)
{
    Splitter *splitter = context;
    splitter->depth--;
    if (is_at_part(splitter))
        splitter->parts[splitter->key] =
            g_bytes_new(splitter->text.text + splitter->start,
                        yajl_get_bytes_consumed(splitter->parser) - splitter->start);
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    Splitter *splitter = context;
    if (is_at_part(splitter))
        splitter->parts[splitter->key] = g_bytes_new(text, length);
    return true;
}

static int on_boolean(void *context, int value G_GNUC_UNUSED)
{
    Splitter *splitter = context;
    if (is_at_part(splitter))
        NOTE(splitter, "%s must be an array of objects", splitter->keys[splitter->key]);
    return true;
}

static int on_number(void *context, const char *text G_GNUC_UNUSED, size_t length G_GNUC_UNUSED)
{
    return on_boolean(context, false);
}

static void scan(Splitter *splitter)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_end,
    };
    yajl_handle parser = splitter->parser = yajl_alloc(&callbacks, NULL, splitter);
    bool is_whole = yajl_parse(parser, (const unsigned char *)splitter->text.text, splitter->text.length) ==
                    yajl_status_ok;
    size_t offset = is_whole ? splitter->text.length : yajl_get_bytes_consumed(parser);
    if (!is_whole || yajl_complete_parse(parser) != yajl_status_ok)
        NOTE(splitter, "the body is not valid JSON at byte %zu; mend it there", offset);
    yajl_free(parser);
}

bool envelope_split(GBytes *body, size_t max_size, const char *charset, const char *const *keys,
                    GBytes **parts, GError **error)
{
    g_auto(Output) buffer = {0};
    Splitter splitter = {.keys = keys, .parts = parts, .key = SIZE_MAX};
    if (!sheet_body_text(g_bytes_get_data(body, NULL), g_bytes_get_size(body), max_size, charset, &buffer,
                         &splitter.text, error))
        return false;
    bool is_object = cell_trim(splitter.text).text[0] == '{';
    /* For the parts, which are copies. */
    if ((is_object || charset) && !account_charge(splitter.text.length, error))
        return false;
    if (is_object)
        scan(&splitter);
    /* A table may have a column called "points", but then it has one for the time as well. */
    if (is_object && (splitter.nests || !splitter.has_foreign)) {
        if (splitter.fault)
            g_propagate_error(error, splitter.fault);
        return !splitter.fault;
    }
    g_clear_error(&splitter.fault);
    for (size_t k = 0; keys[k]; k++)
        g_clear_pointer(&parts[k], g_bytes_unref);
    parts[0] = charset ? g_bytes_new(splitter.text.text, splitter.text.length) : g_bytes_ref(body);
    return true;
}
