/* Items' attributes as columns of numbers. What is learnt (which attributes, their scales and their
 * categories) comes only from the rows that are shown, so it can be learnt inside a fold. Immutable once
 * learnt. */
#pragma once

#include "core/base/archive.h"
#include "core/series/snapshot.h"

enum { TRAITS_MOST = 256, TRAIT_MOST_CATEGORIES = 1000 };

typedef struct {
    char *name;
    /* 0 for a number. Category k, in strcmp order, has the code k + 1; 0 is for the unseen, and the rare. */
    size_t category_count;
    char **categories;
    double centre, scale; /* of a number */
} Trait;

/* Starts zeroed. */
typedef struct {
    size_t count;
    Trait *columns; /* by name */
} Traits;

/* Keeps the attributes that tell these rows apart, the most often present first, but not those named in
 * `excluded` (NULL-terminated, or NULL). A category needs two rows, since one that is a single item's own, as
 * a name is, carries over to no other. */
void traits_learn(Traits *traits, const AttributeRow *rows, size_t count, const char *const *excluded);
/* Fills out[count] with each number in deviations from its centre (of the usual values, if a few are wild),
 * or NaN if missing, and each category's code. */
void traits_encode(const Traits *traits, AttributeRow row, float *out);

void traits_copy(Traits *copy, const Traits *traits);
void traits_transfer(Archive *archive, Traits *traits);
void traits_clear(Traits *traits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Traits, traits_clear)
