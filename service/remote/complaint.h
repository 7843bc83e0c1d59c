/* Logs a trouble that may last only once. For one thread at a time. */
#pragma once

#include <glib.h>

/* A zeroed one has none. */
typedef struct {
    char *message;
} Complaint;

/* Warns of the error, with what follows from it, unless it is the one that was last made. */
static inline void complaint_make(Complaint *complaint, const GError *error, const char *consequence)
{
    if (g_strcmp0(complaint->message, error->message) == 0)
        return;
    g_free(complaint->message);
    complaint->message = g_strdup(error->message);
    g_warning("%s; %s", error->message, consequence);
}

static inline void complaint_clear(Complaint *complaint)
{
    g_clear_pointer(&complaint->message, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Complaint, complaint_clear)
