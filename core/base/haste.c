#include "core/base/haste.h"

static _Thread_local bool is_on, has_refused;
static _Thread_local size_t load, spare_load;

void haste_begin(size_t most_load)
{
    spare_load = most_load;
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

bool haste_lock(pthread_mutex_t *lock)
{
    return is_on ? pthread_mutex_trylock(lock) == 0 || haste_allows(false, NULL)
                 : pthread_mutex_lock(lock) == 0;
}

bool haste_add_load(size_t bytes, GError **error)
{
    if (!haste_allows(bytes <= spare_load, error))
        return false;
    spare_load -= bytes;
    load += bytes;
    return true;
}

size_t haste_load(void)
{
    return load;
}
