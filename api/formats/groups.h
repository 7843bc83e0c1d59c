/* A table's rows, gathered by the item and the field that they name. */
#pragma once

#include "api/formats/reading.h"

typedef struct {
    char *item;
    const char *field;   /* lies in the same block as `item`; empty without a field column */
    size_t start, count; /* in `rows` */
} Group;

typedef struct {
    Group *groups; /* in the order of their first rows */
    size_t count;
    GStringChunk *names;
    uint32_t *rows; /* group by group, ascending in each */
} Groups;

void groups_clear(Groups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

/* Either may have no columns. The cells of several are joined with slashes. */
bool groups_find(Reading *reading, const Joined *item, const Joined *field, Groups *groups);
