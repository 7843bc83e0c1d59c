#include "api/server/gzip.h"

#include <libdeflate.h>
#include <string.h>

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
    g_autofree void *packed = g_try_malloc(size);
    struct libdeflate_compressor *compressor = packed ? libdeflate_alloc_compressor(1) : NULL;
    if (!compressor)
        return NULL;
    size = libdeflate_gzip_compress(compressor, data, size, packed, size);
    libdeflate_free_compressor(compressor);
    return size ? g_bytes_new_take(g_realloc(g_steal_pointer(&packed), size), size) : NULL;
}
