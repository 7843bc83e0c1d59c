#include "core/models/outcome/field_choice.h"

#include "core/base/memory.h"
#include "core/base/order.h"

static int64_t commonest_first(const void *context, size_t field)
{
    const Cases *cases = context;
    int64_t present = 0;
    for (size_t k = 0; k < cases->count; k++)
        present += cases->cases[k].charts[field].count > 0;
    return -present;
}

bool field_choice_make(FieldChoice *choice, const Cases *cases, size_t most, GError **error)
{
    g_autofree Ranked *order = order_by_key(cases->field_count, commonest_first, cases, error);
    choice->count = MIN(most, cases->field_count);
    choice->fields = TRY_NEW(uint32_t, choice->count, error);
    if (!order || !choice->fields)
        return false;
    for (size_t f = 0; f < choice->count; f++)
        choice->fields[f] = (uint32_t)order[f].position;
    return true;
}

void field_choice_transfer(Archive *archive, FieldChoice *choice, size_t fields)
{
    archive_size(archive, &choice->count, fields);
    ARCHIVE_ARRAY(archive, choice->fields, choice->count);
    for (size_t f = 0; f < choice->count && archive_ok(archive); f++)
        archive_require(archive, choice->fields[f] < fields);
}
