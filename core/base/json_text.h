/* JSON as text that GLib frees. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdlib.h>

/* Compact, for g_free. NULL if `json` is. */
static inline char *json_text(const json_t *json)
{
    char *dumped = json_dumps(json, JSON_COMPACT), *text = g_strdup(dumped);
    free(dumped);
    return text;
}
