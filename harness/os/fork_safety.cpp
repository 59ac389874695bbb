#include "os/fork_safety.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "os/procfs.h"

namespace memslope {

bool fork_may_move_pinned_pages() {
  utsname kernel{};
  uname(&kernel);
  const std::string_view release = kernel.release;
  return compare_versions(release.substr(0, release.find_first_not_of("0123456789.")), "5.12") < 0;
}

bool may_have_pinned_pages(const Path& process) {
  // These drivers serve RDMA, devices that are driven from user space, and AMD's and Intel's accelerators.
  const Strings drivers = {"/dev/infiniband/", "/dev/cxi",  "/dev/hfi",  "/dev/vfio/",
                           "/dev/kfd",         "/dev/dri/", "/dev/accel"};
  const std::string maps = try_read(process / "maps").value_or("");
  return number_in(try_read(process / "status").value_or(""), "VmPin") > 0 ||
         std::ranges::any_of(
             drivers, [&](const std::string& driver) { return maps.find(driver) != std::string::npos; });
}

}  // namespace memslope
