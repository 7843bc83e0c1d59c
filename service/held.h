/* HOLD(&mutex) locks a mutex until the end of the block. */
#pragma once

#include <pthread.h>

static inline pthread_mutex_t *held_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void held_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define HOLD(mutex) __attribute__((cleanup(held_unlock), unused)) pthread_mutex_t *held = held_lock(mutex)
