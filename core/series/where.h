/* A choice of items by their attributes. Values of one attribute are alternatives, and different attributes
 * must all hold. Immutable once built. */
#pragma once

#include <jansson.h>

#include "core/base/archive.h"
#include "core/series/selection.h"

typedef struct {
    char *name, *text; /* a category must be spelled as `text` */
    double number;     /* what a number must equal; NaN if `text` is none */
} WhereTerm;

/* Starts zeroed, which admits every item. */
typedef struct {
    size_t count;
    WhereTerm *terms;  /* by name, then text */
    size_t *by_number; /* [count] their places, by name, then number, with NaN last */
} Where;

/* From an object of attribute to a value or a list of values. */
bool where_parse(Where *where, const json_t *json, GError **error);
/* A new object in canonical form; NULL if it has no terms. */
json_t *where_to_json(const Where *where);
/* From texts "attribute:value" (NULL-terminated, or NULL). Either side may hold colons, so the attributes
 * settle which one divides them. Fails as where_check does. */
bool where_read(Where *where, const char *const *texts, const Snapshot *attributes, GError **error);

/* ERROR_NOT_FOUND, with what there is instead, for an attribute or a value that no item has. */
bool where_check(const Where *where, const Snapshot *attributes, GError **error);
bool where_check_name(const char *key, const char *name, const Snapshot *attributes, GError **error);

bool where_admits(const Where *where, AttributeRow row);
/* Drops the series of the items that are not admitted. Those of the item "" stay. */
void where_narrow(const Where *where, const Snapshot *attributes, Catalog *catalog);

void where_copy(Where *copy, const Where *where);
void where_transfer(Archive *archive, Where *where);
void where_clear(Where *where);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Where, where_clear)
