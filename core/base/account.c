#include "core/base/account.h"

#include "core/base/haste.h"
#include "core/base/waiting.h"

/* An account of up to this share of the budget may overdraw it, so that large requests never hold it up. */
#define SMALL_SHARE 32
#define OVERDRAFT_SHARE 4
#define UNGUESSED_SHARE 4
/* Waiting takes a thread, and some must stay free for small requests. */
#define MOST_NEWCOMERS_WAITING 2
/* Two that both hold memory could be waiting for each other. */
#define MOST_HOLDERS_WAITING 1
#define MEGABYTE ((double)(1 << 20))

struct MemoryBudget {
    int64_t patience;
    pthread_mutex_t lock;
    pthread_cond_t freed;
    size_t capacity, granted, borrowed, newcomers_waiting, holders_waiting;
    MemoryLender lender;
};

static _Thread_local MemoryAccount *current;

MemoryBudget *memory_budget_new(size_t bytes, int64_t patience)
{
    MemoryBudget *budget = g_new(MemoryBudget, 1);
    *budget =
        (MemoryBudget){patience, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .capacity = bytes};
    return budget;
}

void memory_budget_free(MemoryBudget *budget)
{
    g_free(budget);
}

void memory_budget_resize(MemoryBudget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->capacity = bytes;
    pthread_cond_broadcast(&budget->freed);
    pthread_mutex_unlock(&budget->lock);
}

void memory_budget_set_lender(MemoryBudget *budget, MemoryLender lender)
{
    pthread_mutex_lock(&budget->lock);
    budget->lender = lender;
    pthread_mutex_unlock(&budget->lock);
}

MemoryBudgetFigures memory_budget_figures(MemoryBudget *budget)
{
    pthread_mutex_lock(&budget->lock);
    MemoryBudgetFigures figures = {budget->capacity, budget->granted,
                                   budget->newcomers_waiting + budget->holders_waiting};
    pthread_mutex_unlock(&budget->lock);
    return figures;
}

static size_t owed(size_t used)
{
    return used - MIN(used, ACCOUNT_FREE_BYTES);
}

/* These three run under the budget's lock. `wanted` is what the account is to have been granted in all. */
static bool find_room(MemoryAccount *account, size_t wanted)
{
    MemoryBudget *budget = account->budget;
    size_t overdraft = wanted <= budget->capacity / SMALL_SHARE ? budget->capacity / OVERDRAFT_SHARE : 0;
    size_t total = budget->granted - account->granted + wanted;
    size_t lacking = total - MIN(total, budget->capacity + budget->borrowed + overdraft);
    if (lacking == 0)
        return true;
    if (budget->borrowed + lacking > budget->lender.most ||
        !budget->lender.lend(budget->lender.context, lacking))
        return false;
    budget->borrowed += lacking;
    account->borrowed += lacking;
    return true;
}

static bool await_room(MemoryAccount *account, size_t wanted)
{
    MemoryBudget *budget = account->budget;
    if (find_room(account, wanted))
        return true;
    bool holds = account->granted > budget->capacity / SMALL_SHARE;
    size_t *waiting = holds ? &budget->holders_waiting : &budget->newcomers_waiting;
    if (*waiting == (holds ? MOST_HOLDERS_WAITING : MOST_NEWCOMERS_WAITING))
        return false;
    int64_t start = g_get_monotonic_time(), deadline = start + budget->patience - account->waited;
    ++*waiting;
    for (bool in_time = true; in_time && !find_room(account, wanted);)
        in_time = wait_until(&budget->freed, &budget->lock, deadline);
    --*waiting;
    account->waited += g_get_monotonic_time() - start;
    return find_room(account, wanted);
}

static bool grant(MemoryAccount *account, size_t needed, size_t hoped)
{
    MemoryBudget *budget = account->budget;
    size_t most = budget->capacity + budget->lender.most;
    if (needed > most)
        return FAIL(&account->refusal, ERROR_TOO_LARGE,
                    "this request needs more than the %.4g MB that the setting request-memory gives all "
                    "requests together; send it in parts, or ask for less at a time, as with limit=",
                    (double)most / MEGABYTE);
    /* A mere guess must not wait for the whole budget, which is never free while smaller requests come. */
    size_t most_guessed = budget->capacity - budget->capacity / UNGUESSED_SHARE;
    size_t wanted = MIN(MIN(hoped, most), MAX(needed + ACCOUNT_FREE_BYTES, most_guessed));
    if (wanted <= account->granted)
        return true;
    if (!await_room(account, wanted))
        return FAIL(&account->refusal, ERROR_UNAVAILABLE,
                    "other requests are using the %.4g MB of the setting request-memory%s; try again shortly",
                    (double)budget->capacity / MEGABYTE,
                    budget->lender.most ? ", or jobs have no more to lend" : "");
    budget->granted += wanted - account->granted;
    account->granted = wanted;
    return true;
}

/* Has the budget grant enough for `needed` more bytes, and as much of `hoped` as it could ever give. */
static bool provide(size_t needed, size_t hoped, GError **error)
{
    MemoryAccount *account = current;
    size_t most = SIZE_MAX - account->used;
    needed = owed(account->used + MIN(needed, most));
    hoped = owed(account->used + MIN(hoped, most));
    if (hoped > account->granted && !account->refusal) {
        /* In whole megabytes, so that many small charges seldom take the lock. */
        hoped |= ACCOUNT_FREE_BYTES - 1;
        pthread_mutex_lock(&account->budget->lock);
        grant(account, needed, hoped);
        pthread_mutex_unlock(&account->budget->lock);
    }
    return account_check(error);
}

static void return_spare(MemoryAccount *account)
{
    MemoryBudget *budget = account->budget;
    size_t kept = owed(account->used);
    if (account->granted <= kept && !account->borrowed)
        return;
    pthread_mutex_lock(&budget->lock);
    budget->granted -= account->granted - kept;
    account->granted = kept;
    /* A loan that lasted while the request waits for a job or for its client could hold up jobs for ever. */
    if (account->borrowed)
        budget->lender.repay(budget->lender.context, account->borrowed);
    budget->borrowed -= account->borrowed;
    account->borrowed = 0;
    pthread_cond_broadcast(&budget->freed);
    pthread_mutex_unlock(&budget->lock);
}

void account_enter(MemoryAccount *account)
{
    current = account;
}

MemoryAccount *account_leave(void)
{
    if (current)
        return_spare(current);
    return g_steal_pointer(&current);
}

void account_settle(MemoryAccount *account, size_t bytes)
{
    account->used = MIN(account->used, bytes);
    g_clear_error(&account->refusal);
    return_spare(account);
}

bool account_charge(size_t bytes, GError **error)
{
    if (!haste_add_load(bytes, error))
        return false;
    if (!current)
        return true;
    if (!provide(bytes, bytes, error))
        return false;
    current->used += bytes;
    return true;
}

void account_refund(size_t bytes)
{
    if (current)
        current->used -= MIN(bytes, current->used);
}

bool account_expect(size_t bytes, GError **error)
{
    return !current || provide(0, bytes, error);
}

size_t account_used(void)
{
    return current ? current->used : 0;
}

bool account_check(GError **error)
{
    if (!current || !current->refusal)
        return true;
    g_clear_error(error);
    g_propagate_error(error, g_error_copy(current->refusal));
    return false;
}
