#include "io/lustre.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <vector>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace tutti::io {
namespace {

// The layout and the numbers are those of Lustre's lustre_user.h, which few machines have.
struct StripeRecord {
  std::uint32_t magic = 0x0bd10bd0;
  std::uint32_t pattern = 0;
  std::array<std::uint64_t, 2> object{};
  std::uint32_t unit = 0;
  std::uint16_t factor = 0;
  std::uint16_t first_server = UINT16_MAX;  // any
};
constexpr unsigned long kSetStripe = _IOW('f', 154, long);
constexpr unsigned long kGetStripe = _IOW('f', 155, long);
constexpr int kDelayLayout = 0100000000 | O_NOCTTY | O_ASYNC;
constexpr long kLustreMagic = 0x0bd00bd0;
constexpr Count kMostStripes = 2000;
constexpr Count kStripeGrain = 64 << 10;

}  // namespace

bool create_with_striping(const std::string& path, int permissions, Striping wish) {
  struct statfs system {};
  const std::string folder{os::directory_name(os::join_path(".", path))};
  if (statfs(folder.c_str(), &system) != 0 || system.f_type != kLustreMagic) return false;
  const os::Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | kDelayLayout, permissions)};
  StripeRecord record{
      .unit = static_cast<std::uint32_t>(round_up(std::clamp<Count>(wish.unit, 0, 1 << 30), kStripeGrain)),
      .factor = static_cast<std::uint16_t>(std::clamp<Count>(wish.factor, -1, kMostStripes))};
  // If this is refused, the next open gives the file its folder's layout, which the hints then tell.
  if (file) ioctl(file.get(), kSetStripe, &record);
  return static_cast<bool>(file);
}

Striping striping_of(int descriptor) {
  struct statfs system {};
  if (fstatfs(descriptor, &system) != 0 || system.f_type != kLustreMagic) return {};
  // A shorter record follows for each stripe. Of a layout with several parts, Lustre tells the last that is in use.
  std::vector<StripeRecord> room(kMostStripes + 1, {.factor = kMostStripes});
  if (ioctl(descriptor, kGetStripe, room.data()) != 0 || room[0].factor == 0 || room[0].factor > kMostStripes)
    return {};
  return {room[0].unit, room[0].factor};
}

}  // namespace tutti::io
