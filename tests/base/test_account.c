#include "core/base/account.h"

#include <pthread.h>

#include "tests/support/check.h"
#include "tests/support/daemon.h"

#define MB ((size_t)1 << 20)
#define CAPACITY (320 * MB)
#define FOR_EVER G_TIME_SPAN_HOUR

/* The HTTP status that a charge of so many megabytes comes to. */
static unsigned charge(MemoryAccount *account, size_t megabytes)
{
    g_autoptr(GError) error = NULL;
    account_enter(account);
    bool is_charged = account_charge(megabytes * MB, &error);
    account_leave();
    return is_charged ? 200 : error_status(error);
}

static void a_thread_without_an_account_is_never_refused(void **state G_GNUC_UNUSED)
{
    assert_true(account_charge(SIZE_MAX, NULL) && account_expect(SIZE_MAX, NULL) && account_check(NULL));
    assert_int_equal(account_used(), 0);
}

static void refuses_for_now_or_for_good_and_lets_small_requests_by(void **state G_GNUC_UNUSED)
{
    MemoryBudget *budget = memory_budget_new(CAPACITY, 0);
    MemoryAccount full = {.budget = budget}, large = {.budget = budget}, huge = {.budget = budget}, small[10];
    assert_int_equal(charge(&full, 321), 200);
    assert_int_equal(charge(&large, 20), 503);
    assert_int_equal(charge(&huge, 322), 413);
    assert_int_equal(charge(&huge, 0), 413);
    for (size_t k = 0; k < G_N_ELEMENTS(small); k++) {
        small[k] = (MemoryAccount){.budget = budget};
        assert_int_equal(charge(&small[k], 10), k < 8 ? 200 : 503);
    }
    assert_int_equal(charge(&(MemoryAccount){.budget = budget}, 1), 200);
    for (size_t k = 0; k < G_N_ELEMENTS(small); k++)
        account_settle(&small[k], 0);
    account_settle(&large, 0);
    account_settle(&huge, 0);
    account_settle(&full, 5 * MB);
    assert_int_equal(memory_budget_figures(budget).granted, 4 * MB);
    memory_budget_free(budget);
}

static void a_refusal_replaces_the_errors_that_follow_from_it(void **state G_GNUC_UNUSED)
{
    MemoryAccount account = {.budget = memory_budget_new(CAPACITY, 0)};
    g_autoptr(GError) error = g_error_new(FORECASTD_ERROR, ERROR_INVALID, "a cell is missing");
    account_enter(&account);
    assert_true(account_expect(SIZE_MAX, NULL) && account_charge(2 * MB, NULL));
    assert_false(account_charge(SIZE_MAX, NULL) || account_check(&error));
    assert_contains(error->message, "more than the 320 MB");
    account_leave();
    assert_int_equal(memory_budget_figures(account.budget).granted, MB);
    account_settle(&account, 0);
    memory_budget_free(account.budget);
}

static void a_guess_beyond_the_budget_runs_beside_a_small_request(void **state G_GNUC_UNUSED)
{
    MemoryBudget *budget = memory_budget_new(CAPACITY, 0);
    MemoryAccount small = {.budget = budget}, hopeful = {.budget = budget};
    assert_int_equal(charge(&small, 5), 200);
    account_enter(&hopeful);
    assert_true(account_expect(2 * CAPACITY, NULL));
    assert_int_equal(charge(&hopeful, 300), 200);
    account_settle(&hopeful, 0);
    account_settle(&small, 0);
    memory_budget_free(budget);
}

static bool lend(void *spare, size_t bytes)
{
    bool has_enough = bytes <= *(size_t *)spare;
    *(size_t *)spare -= has_enough ? bytes : 0;
    return has_enough;
}

static void repay(void *spare, size_t bytes)
{
    *(size_t *)spare += bytes;
}

static void a_large_request_borrows_while_its_thread_works(void **state G_GNUC_UNUSED)
{
    size_t spare = 200 * MB;
    MemoryBudget *budget = memory_budget_new(CAPACITY, 0);
    memory_budget_set_lender(budget, (MemoryLender){lend, repay, &spare, CAPACITY});
    MemoryAccount account = {.budget = budget};
    account_enter(&account);
    assert_true(account_charge(500 * MB, NULL));
    assert_in_range(spare, 20 * MB, 21 * MB);
    account_leave();
    assert_int_equal(spare, 200 * MB);
    account_settle(&account, 0);
    assert_int_equal(charge(&account, 600), 503);
    account_settle(&account, 0);
    assert_int_equal(charge(&account, 642), 413);
    account_settle(&account, 0);
    assert_int_equal(memory_budget_figures(budget).granted, 0);
    memory_budget_free(budget);
}

static void *charge_much(void *account)
{
    return GUINT_TO_POINTER(charge(account, 100));
}

static void of_two_that_hold_memory_one_waits_and_the_other_gives_way(void **state G_GNUC_UNUSED)
{
    MemoryBudget *budget = memory_budget_new(CAPACITY, FOR_EVER);
    MemoryAccount first = {.budget = budget}, second = {.budget = budget};
    assert_int_equal(charge(&first, 150), 200);
    assert_int_equal(charge(&second, 150), 200);
    pthread_t thread;
    pthread_create(&thread, NULL, charge_much, &first);
    await_true(memory_budget_figures(budget).waiting == 1);
    assert_int_equal(charge(&second, 100), 503);
    account_settle(&second, 0);
    void *status;
    pthread_join(thread, &status);
    assert_int_equal(GPOINTER_TO_UINT(status), 200);
    assert_int_equal(memory_budget_figures(budget).granted, 249 * MB);
    memory_budget_free(budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_without_an_account_is_never_refused),
        cmocka_unit_test(refuses_for_now_or_for_good_and_lets_small_requests_by),
        cmocka_unit_test(a_refusal_replaces_the_errors_that_follow_from_it),
        cmocka_unit_test(a_guess_beyond_the_budget_runs_beside_a_small_request),
        cmocka_unit_test(a_large_request_borrows_while_its_thread_works),
        cmocka_unit_test(of_two_that_hold_memory_one_waits_and_the_other_gives_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
