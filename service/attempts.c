#include "service/attempts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "service/held.h"

#define PREFIX "attempt-"

struct Attempts {
    char *directory;
    pthread_mutex_t lock;
    GPtrArray *under_way; /* the path of each Attempt, borrowed */
};

Attempts *attempts_new(const char *directory)
{
    Attempts *attempts = g_new(Attempts, 1);
    *attempts = (Attempts){g_strdup(directory), PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new()};
    return attempts;
}

void attempts_free(Attempts *attempts)
{
    g_autoptr(GDir) listing = g_dir_open(attempts->directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(attempts->directory, name, NULL);
        if (g_str_has_prefix(name, PREFIX))
            unlink(path);
    }
    g_ptr_array_unref(attempts->under_way);
    g_free(attempts->directory);
    g_free(attempts);
}

static bool is_under_way(const Attempts *attempts, const char *path)
{
    return g_ptr_array_find_with_equal_func(attempts->under_way, path, g_str_equal, NULL);
}

/* False if there have been too many. A disk that cannot count must not stop the work. */
static bool count_attempt(const char *path)
{
    struct stat file;
    off_t earlier = stat(path, &file) == 0 ? file.st_size : 0;
    if (earlier >= MOST_ATTEMPTS)
        return false;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 || ftruncate(descriptor, earlier + 1) != 0)
        g_debug("cannot count the attempt in %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return true;
}

bool attempt_begin(Attempt *attempt, Attempts *attempts, const char *work, int64_t id, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/" PREFIX "%s-%" PRId64, attempts->directory, work, id);
    HOLD(&attempts->lock);
    if (!is_under_way(attempts, path) && !count_attempt(path))
        return FAIL(error, ERROR_DAMAGED,
                    "the daemon died each of the last %d times that it tried, perhaps for lack of memory; "
                    "a clean restart lets it try again",
                    MOST_ATTEMPTS);
    *attempt = (Attempt){attempts, g_steal_pointer(&path)};
    g_ptr_array_add(attempts->under_way, attempt->path);
    return true;
}

void attempt_end(Attempt *attempt)
{
    g_autofree char *path = g_steal_pointer(&attempt->path);
    if (!path)
        return;
    HOLD(&attempt->attempts->lock);
    g_ptr_array_remove_fast(attempt->attempts->under_way, path);
    if (!is_under_way(attempt->attempts, path))
        unlink(path);
}
