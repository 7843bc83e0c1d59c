/* Which columns hold the time and the item: those that a parameter names, else those that the dataset
 * remembers, else those that their names and content suggest. A column that gets a role is marked as taken.
 */
#pragma once

#include "api/formats/reading.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Whether it is free and has one of these names, but for case, spaces and punctuation. */
bool roles_is_named(const Column *column, const char *const *names);
/* The first free column with one of these names (NULL-terminated), in any case. */
Column *roles_find(const Reading *reading, const char *const *names);
#define ROLES_FIND(reading, ...) roles_find((reading), (const char *[]){__VA_ARGS__, NULL})

/* Whether it is named for a thing that is measured, as store and host_id are. */
bool roles_is_named_for_subject(const Column *column);
/* Whether its first value is a word rather than a number. */
bool roles_holds_names(const Column *column);

/* The columns that the parameter `role` names. They become taken, but the role is not yet remembered. */
bool roles_stated(Reading *reading, const char *role, Joined *joined);
/* These two complete what roles_stated began. A table need not have an item. */
bool roles_settle_time(Reading *reading, Joined *time);
bool roles_settle_item(Reading *reading, Joined *item);

/* Appends the free columns that hold something and are not left out, by `columns=` or an earlier one. */
bool roles_remaining(Reading *reading, GPtrArray *columns);
/* Such as item or unique_id. */
bool roles_is_named_for_item(const Column *column);
