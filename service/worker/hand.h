/* One of a remote worker's threads, which runs one part at a time. Private to service/worker. */
#pragma once

#include <pthread.h>

#include "core/base/parts.h"
#include "service/remote/board.h"
#include "service/remote/complaint.h"
#include "service/worker/staff.h"
#include "service/worker/uplink.h"

/* What the hands share with the thread that calls the daemon. */
typedef struct {
    StaffSettings settings;
    char name[WORKER_NAME_SIZE];
    Crew *crew;
    atomic_bool stopping;
    atomic_size_t idle_places; /* of all workers, as the daemon last said */

    pthread_mutex_t asking; /* held from counting the free memory until a lease has taken its share */
    pthread_mutex_t lock;   /* taken after that; guards what follows, and the hands' leases */
    char *queue;            /* NULL while the daemon is out of reach */
    double reserved_bytes;
    Complaint about_queue; /* one for all hands */
} Workshop;

typedef struct {
    Farm farm; /* first, so that its calls find the hand */
    Workshop *shop;
    Uplink *uplink;
    pthread_t thread;
    atomic_bool listens;   /* to the queue */
    atomic_bool abandoned; /* the lease is lost, or the worker stops: end any call */
    atomic_int signal;
    _Atomic double progress, loss;

    double poll; /* microseconds that it has last waited for others; 0 if it has worked since */

    /* Written by the hand under the lock. */
    Grant grant; /* its lease is 0 between parts */
    int64_t deadline;
} Hand;

/* The Farm through which a hand shares its part with other workers. */
extern const Farm hand_farm;

/* The thread's function. It ends once the workshop is stopping. */
void *hand_work(void *hand);
/* These need the workshop's lock. */
void hand_abandon(Hand *hand);
void hand_check_time(Hand *hand);
