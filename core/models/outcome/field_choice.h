/* Which fields a source reads when there are too many for all. */
#pragma once

#include "core/base/archive.h"
#include "core/series/cases.h"

/* Starts zeroed. */
typedef struct {
    size_t count;
    uint32_t *fields; /* [count] positions in Cases.fields, for g_free */
} FieldChoice;

/* At most `most`, those that the most cases have first. No value is read. */
bool field_choice_make(FieldChoice *choice, const Cases *cases, size_t most, GError **error);
void field_choice_transfer(Archive *archive, FieldChoice *choice, size_t fields);
