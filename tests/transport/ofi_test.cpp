#include "transport/ofi/ofi.hpp"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdarg>

#include "os/random.hpp"
#include "transport/dialect.hpp"
#include "transport/ofi/memory_watch.hpp"
#include "transport/ofi/messages.hpp"
#include "transport/rig.hpp"

static bool lacks_write_protection = false;

extern "C" int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  auto* const wanted = va_arg(arguments, uffdio_register*);
  va_end(arguments);
  if (lacks_write_protection && request == UFFDIO_REGISTER && wanted->mode == UFFDIO_REGISTER_MODE_WP)
    return errno = EINVAL, -1;
  return static_cast<int>(syscall(SYS_ioctl, descriptor, request, wanted));
}

namespace tutti::transport::test {
namespace {

TEST(MemoryWatch, HearsOfEveryWayToReplaceAPage) {
  constexpr std::size_t kSize = 1 << 16;
  ofi::MemoryWatch* watch = ofi::MemoryWatch::get();
  const auto map = [](void* at, int flags) {
    return mmap(at, kSize, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
  };
  const auto range_at = [](void* pages) { return ofi::range_of({static_cast<std::byte*>(pages), kSize}); };
  if (!watch || !watch->watch(range_at(map(nullptr, MAP_PRIVATE)))) GTEST_SKIP() << "userfaultfd is refused here";

  const std::function<void(void*)> changes[] = {
      [](void* pages) { munmap(pages, kSize); },
      [](void* pages) { madvise(pages, kSize, MADV_DONTNEED); },
      [](void* pages) { madvise(pages, kSize, MADV_FREE); },
      [&](void* pages) { map(pages, MAP_PRIVATE | MAP_FIXED); },
      [&](void* pages) { mremap(pages, kSize, kSize, MREMAP_MAYMOVE | MREMAP_FIXED, map(nullptr, MAP_PRIVATE)); },
      [&](void* pages) { mremap(map(nullptr, MAP_PRIVATE), kSize, kSize, MREMAP_MAYMOVE | MREMAP_FIXED, pages); }};
  for (const auto& change : changes) {
    void* pages = map(nullptr, MAP_PRIVATE);
    const ofi::AddressRange range = range_at(pages);
    ASSERT_TRUE(watch->watch(range));
    std::uint64_t seen = 0;
    watch->take_changes(seen);
    change(pages);
    const auto heard = watch->take_changes(seen).value_or(std::vector<ofi::AddressRange>{});
    EXPECT_TRUE(std::any_of(heard.begin(), heard.end(), [&](auto changed) { return changed.contains(range); }))
        << &change - changes;
  }
  EXPECT_FALSE(watch->watch(range_at(map(nullptr, MAP_SHARED))));
}

TEST(MemoryWatch, ServesFirstTouchesWhereTheKernelLacksWriteProtection) {
  constexpr std::size_t kSize = 1 << 20;
  auto* const pages =
      static_cast<std::byte*>(mmap(nullptr, 3 * kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + kSize;
  mprotect(pages, kSize, PROT_READ | PROT_WRITE);
  ofi::MemoryWatch* watch = ofi::MemoryWatch::get();
  if (!watch || geteuid() != 0) GTEST_SKIP() << "it needs a privileged userfaultfd";
  lacks_write_protection = true;
  EXPECT_FALSE(watch->watch(ofi::range_of({pages, kSize})));
  std::memset(pages, 1, kSize);
  EXPECT_TRUE(watch->watch(ofi::range_of({pages, kSize})));
  lacks_write_protection = false;
  std::uint64_t seen = 0;
  watch->take_changes(seen);
  madvise(pages, kSize, MADV_DONTNEED);
  EXPECT_EQ(watch->take_changes(seen).value_or(std::vector<ofi::AddressRange>{}).size(), 1U);
  EXPECT_EQ(pages[0], std::byte{});
  EXPECT_NE(getcwd(reinterpret_cast<char*>(pages + kSize / 2), 4096), nullptr);
}

TEST(Greeting, OpensOnlyUnchangedAndWithTheSecret) {
  const auto secret = os::random_value<wire::Secret>();
  const auto greeting = ofi::Greeting::seal(ofi::Greeting::Role::call, make_hello({}, {}, 1), {}, {1234, 5}, secret);
  EXPECT_EQ(greeting.open(secret).value_or(ofi::Ticket{}).password, 1234U);
  EXPECT_NE(greeting.masked_ticket.password, 1234U);
  EXPECT_FALSE(greeting.open({}));
  for (std::size_t at = sizeof greeting.envelope; at < sizeof greeting; ++at) {
    ofi::Greeting changed = greeting;
    reinterpret_cast<std::byte*>(&changed)[at] ^= std::byte{1};
    EXPECT_FALSE(changed.open(secret)) << at;
  }
}

TEST(Fabric, MessagesWithoutTheTicketAreIgnored) {
  Rig rig{"ofi", 2};
  Link& link = rig.join(0, 1);
  const ofi::Fabric fabric{std::move(ofi::find_providers(bootstrap::Job{.size = 2}, true).front())};
  ofi::Port stranger{fabric};
  const std::string address = rig[1].transport->address();
  const auto target = stranger.insert(ofi::Name::parse(address.substr(address.find(',') + 1)).value_or(ofi::Name{}));
  ASSERT_TRUE(target);

  // The next frame of an open link but for its password, a link that is not there, and a greeting with no proof.
  const ofi::FrameStart next{{0, ofi::Type::frame, 0, 1}, {.kind = 1}};
  const ofi::FrameStart astray{{0, ofi::Type::frame, 999, 0}, {.kind = 1}};
  const ofi::Envelope stub{.type = ofi::Type::greeting};
  for (const Bytes junk : {bytes_of(next), bytes_of(astray), bytes_of(stub), bytes_of(stub).first(3)}) {
    rig.until([&] { return stranger.poll(), stranger.inject(junk, *target) == 0; });
  }
  int polls = 0;
  rig.until([&] { return stranger.poll(), ++polls > 500; });
  rig.send(link, 0);
  rig.until([&] { return !rig[1].heard[0].frames.empty(); });
  EXPECT_TRUE(came_in_order(rig[1].heard[0], 0, 1));
}

}  // namespace
}  // namespace tutti::transport::test
