/* Which of many descriptive columns name the item. */
#pragma once

#include "api/formats/groups.h"

/* Statistical offices export SDMX-CSV, whose columns before TIME_PERIOD are the key of a series and whose
 * value is OBS_VALUE. Gives such a table that item unless it has one, and sets its labels aside. */
void item_columns_of_sdmx(Reading *reading, Joined *item);

/* A value for item= under which no two rows share a series and a time, for g_free; NULL if the columns of
 * text give none. `times` is [rows]. */
char *item_columns_suggest(const Reading *reading, const Groups *groups, const int64_t *times);
