#include "core/base/haste.h"

static _Thread_local bool is_on, has_refused;

void haste_begin(void)
{
    is_on = true;
    has_refused = false;
}

bool haste_end(void)
{
    is_on = false;
    return !has_refused;
}

bool haste_is_on(void)
{
    return is_on;
}

bool haste_allows(bool is_quick, GError **error)
{
    has_refused |= !is_quick;
    return !is_on || !has_refused || FAIL(error, ERROR_UNAVAILABLE, "this cannot be done at once");
}
