/* The categories of one field. A series of such a field holds codes, which mean nothing without the
 * dictionary of its own snapshot. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define FIELD_MOST_CATEGORIES 10000
#define CATEGORY_MOST_BYTES 256

typedef enum { FIELD_ABSENT, FIELD_OF_NUMBERS, FIELD_OF_CATEGORIES } FieldType;

typedef struct {
    GPtrArray *texts;  /* by code, from 0; none is empty */
    GHashTable *codes; /* private */
} Dictionary;

Dictionary *dictionary_new(void);
void dictionary_free(Dictionary *dictionary);

/* SIZE_MAX if it is not there. */
size_t dictionary_find(const Dictionary *dictionary, const char *text);
/* The code of the text, which is copied if it is new. */
size_t dictionary_add(Dictionary *dictionary, const char *text);

static inline const char *dictionary_text(const Dictionary *dictionary, double code)
{
    return dictionary->texts->pdata[(size_t)code];
}

/* Counts of categories are tables of how many each field has, without the fields of numbers. They own their
 * keys, and NULL stands for an empty one. */

size_t category_counts_get(GHashTable *counts, const char *field);
/* A count of 0 removes the field. */
void category_counts_set(GHashTable **counts, const char *field, size_t count);
GHashTable *category_counts_copy(GHashTable *counts);
