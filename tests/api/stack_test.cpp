#include <doctest/doctest.h>
#include <pthread.h>

#include <cstdint>
#include <string>

#include "qpn/model.hpp"

namespace qpn {
namespace {

constexpr std::size_t small_stack = std::size_t{512} << 10U;

void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, small_stack);
  const auto start = [](void* given) -> void* {
    CHECK_NOTHROW((*static_cast<std::function<void()>*>(given))());
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, start, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

std::string times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// `first`, and then `next` so many times, with `#` for the number of each line and `@` for that before.
std::string line_of(const std::string& first, int count, const std::string& next) {
  std::string text = first;
  for (int i = 1; i <= count; ++i)
    for (const char each : next)
      text += each == '#' ? std::to_string(i) : each == '@' ? std::to_string(i - 1) : std::string(1, each);
  return text;
}

TEST_CASE("the deepest programs run on a stack of 512 KiB") {
  on_small_stack([] {
    const auto model = Model::parse(
        line_of("fn f0(x) = x;", 4990, "fn f#(x) = f@(x);") +
        line_of("var X : bit; net n0(p) : |- X { X = flip(p); }", 1240, "net n#(p) : |- X { X = n@(p); }") +
        "net blocks : |- X {" + times(1190, "if 1 {") + "X = flip(1);" + times(1190, "}") + "}");
    CHECK(model.evaluate("f4990(7)").number() == 7);
    CHECK(model.net("n1240(0.25)").query("P(X = 1)").number() == 0.25);
    CHECK(model.net("blocks").query(times(1190, "(") + "P(X = 1)" + times(1190, ")")).number() == 1);
    CHECK(!model.evaluate(times(1190, "[") + "1" + times(1190, "]")).text().empty());
    CHECK_THROWS_AS(static_cast<void>(model.evaluate(times(20, "(") + "f4990(7)" + times(20, ")"))),
                    ModelError);
  });
}

TEST_CASE("callbacks run on the caller's own stack") {
  on_small_stack([] {
    const auto here = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
    int calls = 0;
    const auto check = [&](const auto&) {
      ++calls;
      CHECK(std::abs(here - reinterpret_cast<std::intptr_t>(__builtin_frame_address(0))) < small_stack);
    };
    Context context;
    context.explain = check;
    Model::parse("query flip(0.5) : P(X = 1);").run([](const Answer&) {}, context);
    CHECK(calls > 0);
  });
}

}  // namespace
}  // namespace qpn
