/* The name of the item that a metric's labels make: `instance=web:9100,job=node`. Labels are in the order of
 * their names, and a backslash stands before each `\`, `,` and `=` within one, so no two sets share a name.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Borrowed, and not terminated. */
typedef struct {
    const char *text;
    size_t length;
} LabelText;

typedef struct {
    LabelText name, value;
} ItemLabel;

/* Sorts the labels, and replaces what `item` holds. False if two have one name. */
bool item_labels_spell(ItemLabel *labels, size_t count, GString *item);
/* Reads the label that *rest begins with, and moves past it. False at the end of the item's name. */
bool item_labels_next(const char **rest, GString *name, GString *value);
