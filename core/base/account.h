/* The memory that requests share. Each has an account with one budget, and the thread that works for it
 * enters that account. Code that is about to take much memory then charges it, without having to know for
 * whom. On a thread that has entered no account, such as a job's, charging does nothing and succeeds. */
#pragma once

#include "core/base/error.h"

/* An account uses this much before the budget hears of it, so that a small request takes no lock. */
#define ACCOUNT_FREE_BYTES (1 << 20)

/* Safe on any thread. It must outlive its accounts. */
typedef struct MemoryBudget MemoryBudget;

/* An account waits for room for `patience` microseconds in all. */
MemoryBudget *memory_budget_new(size_t bytes, int64_t patience);
void memory_budget_free(MemoryBudget *budget);
void memory_budget_resize(MemoryBudget *budget, size_t bytes);

/* Where an account that finds no room may borrow it, until its thread leaves it. Neither call may wait. */
typedef struct {
    bool (*lend)(void *context, size_t bytes);
    void (*repay)(void *context, size_t bytes);
    void *context;
    size_t most; /* for all accounts together */
} MemoryLender;

/* Only `most` may differ from one call to the next. */
void memory_budget_set_lender(MemoryBudget *budget, MemoryLender lender);

typedef struct {
    size_t capacity, granted, waiting;
} MemoryBudgetFigures;

MemoryBudgetFigures memory_budget_figures(MemoryBudget *budget);

/* Starts zeroed but for its budget. For one thread at a time. */
typedef struct {
    MemoryBudget *budget;
    size_t used, granted, borrowed;
    int64_t waited;
    GError *refusal;
} MemoryAccount;

void account_enter(MemoryAccount *account);
/* Returns to the budget what was granted and is not used. Gives the account that the thread was in, or NULL.
 */
MemoryAccount *account_leave(void);
/* For when its work is over, and at most `bytes` live on. With 0, the account needs no other clearing. */
void account_settle(MemoryAccount *account, size_t bytes);

/* May wait for room, so no lock may be held. Fails with ERROR_UNAVAILABLE if none came, and with
 * ERROR_TOO_LARGE if none ever could. Once one charge has failed, so do all that follow. */
bool account_charge(size_t bytes, GError **error);
void account_refund(size_t bytes);
/* Waits now for the room that later charges will probably need, so that the work is not done in vain. */
bool account_expect(size_t bytes, GError **error);
size_t account_used(void);

/* False if a charge has failed. Its error then replaces any other, which will have followed from it. */
bool account_check(GError **error);
