/* Merges changes into the blocks of attributes, as the writer. Private to storage/. */
#pragma once

#include "storage/mirror.h"

typedef enum {
    ATTRIBUTES_SET,
    ATTRIBUTES_ADD,     /* but keep a value that is there */
    ATTRIBUTES_WITHDRAW /* if the value is the same */
} AttributeChange;

/* `attributes` are by item, then name. Keeps the count of the dataset, which must be staged. Returns how many
 * were added, changed or deleted. */
size_t attributes_change(Sql *sql, Dataset *dataset, AttributeChange change, const Attribute *attributes,
                         size_t count);
/* The same for the labels that these items of a feed are named after. It sorts the array. */
void attributes_change_labels(Sql *sql, Dataset *dataset, AttributeChange change, const char **items,
                              size_t count);
