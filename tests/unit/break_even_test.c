/* The timing of a kernel, on a scripted clock: the linker puts it in place of clock_seconds. */
#include "sumsight/digest.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static double seconds_in_lanes, seconds_in_streams;
static void (*on_next_reading)(void);
static size_t other_threads_answer;

double __wrap_clock_seconds(void);

/* A trial reads the clock four times: at its start, and after the single stream, the vectors and the streams.
 */
double __wrap_clock_seconds(void)
{
    static double now;
    static unsigned readings;
    void (*interruption)(void) = on_next_reading;
    on_next_reading = NULL;
    if (interruption)
        interruption();
    const double steps[] = { 1, 1, seconds_in_lanes, seconds_in_streams };
    return now += steps[readings++ % 4];
}

static size_t break_even_when_lanes_take(double seconds)
{
    seconds_in_lanes = seconds;
    return method_lane_use(method_of(ALG_SHA256)).break_even;
}

static int choose_kernel(void **state)
{
    (void)state;
    seconds_in_streams = 1000;
    return !kernel_choose("portable", &(struct error){ 0 });
}

static void slow_lanes_are_not_used(void **state)
{
    (void)state;
    assert_int_equal(break_even_when_lanes_take(1000), 0);
}

static void vectors_must_beat_the_streams(void **state)
{
    if (!strstr(kernel_names().text, "sha"))
        skip();
    assert_int_equal(break_even_when_lanes_take(2), 3);
    assert_int_equal(method_lane_use(method_of(ALG_SHA256)).streams, 1);
    choose_kernel(state);
    seconds_in_streams = 2; /* for four inputs, as the vectors take */
    assert_int_equal(break_even_when_lanes_take(2), 4);
    assert_int_equal(method_lane_use(method_of(ALG_SHA256)).streams, 4);
}

/* As another thread would that starts later, finishes first and finds the lanes fast. */
static void time_as_other_thread(void)
{
    double seconds = seconds_in_lanes;
    other_threads_answer = break_even_when_lanes_take(1);
    seconds_in_lanes = seconds;
}

static void the_first_answer_stands(void **state)
{
    (void)state;
    on_next_reading = time_as_other_thread;
    assert_int_equal(break_even_when_lanes_take(1000), 2);
    assert_int_equal(other_threads_answer, 2);
    assert_int_equal(break_even_when_lanes_take(1000), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(slow_lanes_are_not_used, choose_kernel),
        cmocka_unit_test_setup(vectors_must_beat_the_streams, choose_kernel),
        cmocka_unit_test_setup(the_first_answer_stands, choose_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
