#include "core/base/crew.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Waking a sleeping thread costs a tenth of a training step, so a thread first polls for about that step's
 * serial part. It polls by yielding, which costs a busy machine nothing. */
#define POLLS_BEFORE_SLEEP 400

/* One call of crew_run. It lives on the caller's stack, which is why the caller waits for its helpers. */
typedef struct {
    void (*task)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_size_t helpers; /* changed under the lock */
    GList link;
} Round;

struct Crew {
    pthread_mutex_t lock;
    pthread_cond_t posted, helper_left;
    GQueue rounds;
    atomic_size_t postings; /* changed under the lock, whenever idle helpers should look again */
    bool stopping;
    void (*on_start)(void);
    pthread_t *threads;
    size_t thread_count;
};

static void round_drain(Round *round)
{
    for (size_t index; (index = atomic_fetch_add(&round->next, 1)) < round->count;)
        round->task(round->context, index);
}

static Round *find_open_round(Crew *crew)
{
    for (GList *link = crew->rounds.head; link; link = link->next) {
        Round *round = link->data;
        if (atomic_load(&round->next) < round->count)
            return round;
    }
    return NULL;
}

/* These two are entered and left with the lock held. */
static void help_with(Crew *crew, Round *round)
{
    atomic_fetch_add(&round->helpers, 1);
    pthread_mutex_unlock(&crew->lock);
    round_drain(round);
    pthread_mutex_lock(&crew->lock);
    if (atomic_fetch_sub(&round->helpers, 1) == 1)
        pthread_cond_broadcast(&crew->helper_left);
}

static void await_posting(Crew *crew)
{
    size_t seen = atomic_load(&crew->postings);
    pthread_mutex_unlock(&crew->lock);
    for (int poll = 0; poll < POLLS_BEFORE_SLEEP && atomic_load(&crew->postings) == seen; poll++)
        sched_yield();
    pthread_mutex_lock(&crew->lock);
    while (atomic_load(&crew->postings) == seen)
        pthread_cond_wait(&crew->posted, &crew->lock);
}

static void *helper_main(void *argument)
{
    Crew *crew = argument;
    if (crew->on_start)
        crew->on_start();
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping) {
        Round *round = find_open_round(crew);
        if (round)
            help_with(crew, round);
        else
            await_posting(crew);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void announce_and_unlock(Crew *crew)
{
    atomic_fetch_add(&crew->postings, 1);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->posted);
}

Crew *crew_new(size_t helpers, void (*on_start)(void))
{
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                   .posted = PTHREAD_COND_INITIALIZER,
                   .helper_left = PTHREAD_COND_INITIALIZER,
                   .on_start = on_start,
                   .threads = g_new(pthread_t, helpers)};
    /* Callers run whatever no helper takes, so a thread that cannot be started costs only speed. */
    while (crew->thread_count < helpers &&
           pthread_create(&crew->threads[crew->thread_count], NULL, helper_main, crew) == 0)
        crew->thread_count++;
    return crew;
}

void crew_free(Crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    announce_and_unlock(crew);
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->posted);
    pthread_cond_destroy(&crew->helper_left);
    pthread_mutex_destroy(&crew->lock);
    g_free(crew->threads);
    g_free(crew);
}

static void round_close(Crew *crew, Round *round)
{
    for (int poll = 0; poll < POLLS_BEFORE_SLEEP && atomic_load(&round->helpers) > 0; poll++)
        sched_yield();
    pthread_mutex_lock(&crew->lock);
    g_queue_unlink(&crew->rounds, &round->link);
    while (atomic_load(&round->helpers) > 0)
        pthread_cond_wait(&crew->helper_left, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void crew_run(Crew *crew, size_t count, void (*task)(void *context, size_t index), void *context)
{
    Round round = {.task = task, .context = context, .count = count, .link = {.data = &round}};
    if (!crew || crew->thread_count == 0 || count < 2) {
        round_drain(&round);
        return;
    }
    pthread_mutex_lock(&crew->lock);
    g_queue_push_tail_link(&crew->rounds, &round.link);
    announce_and_unlock(crew);
    round_drain(&round);
    round_close(crew, &round);
}
