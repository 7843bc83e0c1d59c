#include "core/series/dictionary.h"

#include "core/base/text_hash.h"

Dictionary *dictionary_new(void)
{
    Dictionary *dictionary = g_new(Dictionary, 1);
    *dictionary =
        (Dictionary){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(string_hash, g_str_equal)};
    return dictionary;
}

void dictionary_free(Dictionary *dictionary)
{
    g_hash_table_unref(dictionary->codes);
    g_ptr_array_unref(dictionary->texts);
    g_free(dictionary);
}

size_t dictionary_find(const Dictionary *dictionary, const char *text)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(dictionary->codes, text)) - 1;
}

size_t dictionary_add(Dictionary *dictionary, const char *text)
{
    size_t code = dictionary_find(dictionary, text);
    if (code != SIZE_MAX)
        return code;
    char *copy = g_strdup(text);
    g_ptr_array_add(dictionary->texts, copy);
    g_hash_table_insert(dictionary->codes, copy, GSIZE_TO_POINTER(dictionary->texts->len));
    return dictionary->texts->len - 1;
}

size_t category_counts_get(GHashTable *counts, const char *field)
{
    return counts ? GPOINTER_TO_SIZE(g_hash_table_lookup(counts, field)) : 0;
}

void category_counts_set(GHashTable **counts, const char *field, size_t count)
{
    if (!*counts)
        *counts = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    if (count)
        g_hash_table_insert(*counts, g_strdup(field), GSIZE_TO_POINTER(count));
    else
        g_hash_table_remove(*counts, field);
}

static void copy_count(void *field, void *count, void *copy)
{
    category_counts_set(copy, field, GPOINTER_TO_SIZE(count));
}

GHashTable *category_counts_copy(GHashTable *counts)
{
    GHashTable *copy = NULL;
    if (counts)
        g_hash_table_foreach(counts, copy_count, &copy);
    return copy;
}
