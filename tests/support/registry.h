// TEST(name) { ... } defines a function and lists it in `tests`, in the order written.
#pragma once

static struct {
  const char* name;
  void (*run)(void);
} tests[256] __attribute__((unused));
static int test_count __attribute__((unused));

#define TEST(rule)                                            \
  static void rule(void);                                     \
  __attribute__((constructor)) static void add_##rule(void) { \
    tests[test_count].name = #rule;                           \
    tests[test_count++].run = rule;                           \
  }                                                           \
  static void rule(void)
