/* Where the HTTP client lets a request and its credentials go. No socket is opened. */
#include "../../src/store/http/exchange.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static bool is_link_local(const char *text)
{
    struct sockaddr_in version_4 = { .sin_family = AF_INET };
    struct sockaddr_in6 version_6 = { .sin6_family = AF_INET6 };
    if (inet_pton(AF_INET, text, &version_4.sin_addr) == 1)
        return address_is_link_local((struct sockaddr *)&version_4);
    assert_int_equal(inet_pton(AF_INET6, text, &version_6.sin6_addr), 1);
    return address_is_link_local((struct sockaddr *)&version_6);
}

static void test_link_local_addresses(void **state)
{
    (void)state;
    static const char *const local[] = { "169.254.0.1", "169.254.255.9", "::ffff:169.254.7.7", "fe80::1",
                                         "fd00:ec2::7" };
    static const char *const others[] = { "127.0.0.1", "169.253.0.1",      "192.0.2.169",
                                          "::1",       "::ffff:192.0.2.1", "2001:db8::a9fe:1" };
    for (size_t i = 0; i < COUNT(local); i++)
        assert_true(is_link_local(local[i]));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(is_link_local(others[i]));
}

static void test_origins(void **state)
{
    (void)state;
    static const char *const same[] = { "https://DATA.example.com", "https://data.example.com:443/b?c" };
    static const char *const others[] = { "http://data.example.com/",
                                          "https://data.example.com:8443/",
                                          "https://data.example.com.example.net/",
                                          "https://data.example.com@example.net/",
                                          "https://example.net#data.example.com",
                                          "https://example.com/" };
    for (size_t i = 0; i < COUNT(same); i++)
        assert_true(url_same_origin("https://data.example.com/a", same[i]));
    for (size_t i = 0; i < COUNT(others); i++)
        assert_false(url_same_origin("https://data.example.com/a", others[i]));
}

static void test_loopback(void **state)
{
    (void)state;
    assert_true(url_is_loopback("http://127.0.0.2:9000"));
    assert_true(url_is_loopback("http://[::1]:9000/a"));
    assert_false(url_is_loopback("http://127.0.0.1.example.net"));
    assert_false(url_is_loopback("http://localhost@example.net"));
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_link_local_addresses),
                                        cmocka_unit_test(test_origins), cmocka_unit_test(test_loopback) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
