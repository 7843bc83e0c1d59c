#include "api/gzip.h"

#include <limits.h>
#include <string.h>
#include <zlib.h>

/* Added to the window's bits, it asks zlib for gzip's wrapper. */
#define GZIP_WRAPPER 16
#define MEMORY_LEVEL 8

static bool is_named(const char *coding, const char *name)
{
    return strcspn(coding, ",; \t") == strlen(name) && g_ascii_strncasecmp(coding, name, strlen(name)) == 0;
}

/* The weight is a coding's only parameter. */
static bool has_weight(const char *coding)
{
    const char *end = coding + strcspn(coding, ",=");
    return *end != '=' || g_ascii_strtod(end + 1, NULL) > 0;
}

bool gzip_is_accepted(const char *accepted)
{
    bool takes_any = false;
    for (const char *coding = accepted; coding && *coding; coding += strcspn(coding, ",")) {
        coding += strspn(coding, ", \t");
        if (is_named(coding, "gzip"))
            return has_weight(coding);
        if (is_named(coding, "*"))
            takes_any = has_weight(coding);
    }
    return takes_any;
}

/* The fastest level: digits leave the slower ones little to gain. */
GBytes *gzip_pack(GBytes *plain)
{
    size_t size;
    const void *data = g_bytes_get_data(plain, &size);
    g_autofree Bytef *packed = size <= UINT_MAX ? g_try_malloc(size) : NULL;
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = size, .next_out = packed, .avail_out = size};
    if (!packed || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
                                Z_DEFAULT_STRATEGY) != Z_OK)
        return NULL;
    bool fits = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    size = stream.total_out;
    deflateEnd(&stream);
    return fits ? g_bytes_new_take(g_realloc(g_steal_pointer(&packed), size), size) : NULL;
}
