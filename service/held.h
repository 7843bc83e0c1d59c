/* HOLD(&mutex) locks a mutex until the end of the block. */
#pragma once

#include <pthread.h>

typedef pthread_mutex_t *Held;

static inline Held held_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void held_unlock(Held *mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define HOLD(mutex) Held held __attribute__((cleanup(held_unlock), unused)) = held_lock(mutex)
