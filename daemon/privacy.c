#include "daemon/privacy.h"

#include <errno.h>
#include <sys/stat.h>

#include "storage/store.h"

#define OTHERS (S_IRWXG | S_IRWXO)

static void close_to_others(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & OTHERS))
        return;
    if (chmod(path, status.st_mode & S_IRWXU) == 0)
        g_message("made %s private", path);
    else
        g_warning("other users can open %s, and that cannot be changed: %s", path, g_strerror(errno));
}

void privacy_protect(const char *data_directory)
{
    umask(OTHERS);
    /* SQLite gives a new WAL the permissions of the database, whatever the umask. */
    const char *const files[] = {STORE_FILE, STORE_FILE "-wal", STORE_FILE "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(data_directory, files[i], NULL);
        close_to_others(path);
    }
    /* A directory that was there already may serve other ends, as . or /tmp does, so it is left as it is. */
    struct stat status;
    if (stat(data_directory, &status) == 0 && status.st_mode & S_IWOTH)
        g_warning("all users can put files in %s; chmod o= closes it", data_directory);
}

/* A group is no cause for a warning: that is how a file of root's is shared with a service. */
void privacy_warn_if_exposed(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & (S_IROTH | S_IWOTH))
        g_warning("%s holds a token or key, but is open to all users; chmod o= closes it", path);
}
