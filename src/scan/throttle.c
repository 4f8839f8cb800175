#include "sumsight/scan.h"

void throttle_open(struct throttle *throttle, int64_t bytes_per_second)
{
    *throttle = (struct throttle){ .bytes_per_second = bytes_per_second };
    condition_open(&throttle->changed);
    pthread_mutex_init(&throttle->lock, NULL);
}

static void set(struct throttle *throttle, atomic_bool *flag, bool value)
{
    pthread_mutex_lock(&throttle->lock);
    *flag = value;
    pthread_cond_broadcast(&throttle->changed);
    pthread_mutex_unlock(&throttle->lock);
}

void throttle_pause(struct throttle *throttle, bool paused)
{
    set(throttle, &throttle->paused, paused);
}

void throttle_cancel(struct throttle *throttle)
{
    set(throttle, &throttle->cancelled, true);
}

static void wait_for_turn(struct throttle *throttle, size_t bytes)
{
    double now = clock_seconds();
    double turn = MAX(throttle->next_turn, now - 0.05) + (double)bytes / (double)throttle->bytes_per_second;
    throttle->next_turn = turn;
    throttle->sleepers++;
    while (!throttle->cancelled && condition_wait_until(&throttle->changed, &throttle->lock, turn))
        continue;
    throttle->sleepers--;
}

bool throttle_admit(struct throttle *throttle, size_t bytes)
{
    throttle->bytes_read += (int64_t)bytes;
    if (throttle->outer && !throttle_admit(throttle->outer, bytes))
        return false;
    if (throttle->paused || throttle->bytes_per_second) {
        pthread_mutex_lock(&throttle->lock);
        if (throttle->bytes_per_second)
            wait_for_turn(throttle, bytes);
        while (throttle->paused && !throttle->cancelled)
            pthread_cond_wait(&throttle->changed, &throttle->lock);
        pthread_mutex_unlock(&throttle->lock);
    }
    return !throttle->cancelled;
}

size_t throttle_step_bytes(const struct throttle *throttle)
{
    return throttle->bytes_per_second ? (size_t)throttle->bytes_per_second / 8 + 1 : SIZE_MAX;
}

void throttle_close(struct throttle *throttle)
{
    pthread_mutex_destroy(&throttle->lock);
    pthread_cond_destroy(&throttle->changed);
}
