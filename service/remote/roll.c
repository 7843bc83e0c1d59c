#include "service/remote/roll.h"

#include <math.h>
#include <string.h>

#include "core/base/text_hash.h"

#define MOST_WORKERS 1000

Roll *roll_new(void)
{
    return g_hash_table_new_full(string_hash, g_str_equal, NULL, g_free);
}

RemoteWorker *roll_find(Roll *roll, const char *name)
{
    return g_hash_table_lookup(roll, name);
}

bool roll_hear(Roll *roll, const Beat *beat, int64_t now)
{
    RemoteWorker *worker = roll_find(roll, beat->name);
    if (beat->leaving) {
        if (worker)
            g_message("worker %s has left", worker->name);
        g_hash_table_remove(roll, beat->name);
        return true;
    }
    if (!worker) {
        if (g_hash_table_size(roll) >= MOST_WORKERS)
            return false;
        worker = g_new0(RemoteWorker, 1);
        g_strlcpy(worker->name, beat->name, sizeof worker->name);
        g_hash_table_insert(roll, worker->name, worker);
        g_message("worker %s has joined", worker->name);
    }
    worker->places = beat->places;
    worker->memory_bytes = beat->memory_bytes;
    worker->parts_running = beat->lease_count;
    worker->heard = now;
    return true;
}

static gboolean is_silent(void *name, void *worker, void *since)
{
    if (((const RemoteWorker *)worker)->heard >= *(const int64_t *)since)
        return false;
    g_warning("worker %s has fallen silent", (const char *)name);
    return true;
}

void roll_forget_silent(Roll *roll, int64_t since)
{
    g_hash_table_foreach_remove(roll, is_silent, &since);
}

static void add_room(void *name G_GNUC_UNUSED, void *value, void *context)
{
    const RemoteWorker *worker = value;
    RemoteRoom *room = context;
    room->places += worker->places;
    if (worker->places > 0)
        room->bytes = fmax(room->bytes, worker->memory_bytes);
}

RemoteRoom roll_room(Roll *roll)
{
    RemoteRoom room = {0};
    g_hash_table_foreach(roll, add_room, &room);
    return room;
}

static void append(void *name G_GNUC_UNUSED, void *worker, void *list)
{
    g_array_append_vals(list, worker, 1);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const RemoteWorker *)a)->name, ((const RemoteWorker *)b)->name);
}

GArray *roll_list(Roll *roll)
{
    GArray *list = g_array_new(false, false, sizeof(RemoteWorker));
    g_hash_table_foreach(roll, append, list);
    g_array_sort(list, by_name);
    return list;
}
