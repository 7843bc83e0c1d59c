#include "api/endpoints.h"
#include "api/reply.h"
#include "storage/store.h"

/* The copy is complete before the first byte is sent, so a slow client holds up nothing. */
static bool get_backup(Request *request, GError **error)
{
    uint64_t size;
    int file = store_backup(request_storage(request), &size, error);
    if (file < 0)
        return false;
    reply_header(request, "Content-Disposition", "attachment; filename=\"%s\"", STORE_FILE);
    return reply_file(request, "application/vnd.sqlite3", file, size);
}

const Endpoint backup_get_endpoint = {.handle = get_backup, .lane = LANE_BULK};
