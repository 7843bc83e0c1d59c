#include "core/base/crew_try.h"

#include "core/base/memory.h"

typedef struct {
    bool (*task)(void *context, size_t index, GError **error);
    void *context;
    GError **errors;
} Attempts;

static void attempt(void *context, size_t index)
{
    Attempts *attempts = context;
    attempts->task(attempts->context, index, &attempts->errors[index]);
}

bool crew_try(Crew *crew, size_t count, bool (*task)(void *context, size_t index, GError **error),
              void *context, GError **error)
{
    g_autofree GError **errors = TRY_NEW(GError *, count, error);
    if (!errors)
        return false;
    crew_run(crew, count, attempt, &(Attempts){task, context, errors});
    bool done = true;
    for (size_t k = 0; k < count; k++)
        if (errors[k]) {
            g_propagate_error(done ? error : NULL, errors[k]);
            done = false;
        }
    return done;
}
