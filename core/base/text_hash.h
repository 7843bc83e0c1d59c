/* The hash for tables in memory that are keyed by texts. Its key is drawn anew by each process, so that
 * nobody can choose names that collide. Hence no result may depend on a hash, or on the order of such a
 * table. Use g_str_hash only for a number that must be the same in every run. */
#pragma once

#include <glib.h>

/* `seed` may be the hash of another part of the key. */
unsigned text_hash(const char *text, size_t length, unsigned seed);
/* A GHashFunc, to go with g_str_equal. */
unsigned string_hash(const void *string);
/* The keys of a table of strings, borrowed, ascending and NULL-terminated. For g_free. */
const char **string_keys_in_order(GHashTable *table);
