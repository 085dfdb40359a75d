#include <ifaddrs.h>
#include <netinet/in.h>

#include <fstream>
#include <future>

#include "daemon/input/udp_receiver.h"
#include "processing/core/stopwatch.h"
#include "processing/core/text.h"
#include "processing/fastccd/kernels.h"
#include "processing/io/output_file.h"
#include "tools/commands/commands.h"

namespace fccd {
namespace {

/// Sparse storage of full frames at line rate, with an eighth of the pixels kept.
constexpr double line_rate_bytes_per_s = 190e6;

struct Finding {
    std::string value;
    /// Empty if all is well.
    std::string cure{};
};

Finding check_socket(const Settings& settings) {
    // The limit is the same for every address, and this one is never in use.
    const UdpReceiver receiver{
        {.listen = {INADDR_LOOPBACK, 0},
         .socket_bytes = static_cast<std::size_t>(settings.real("socket_mib") * mebibyte)}};
    return {std::format("{:.4g} MiB", static_cast<double>(receiver.socket_bytes()) / mebibyte),
            receiver.socket_shortfall()};
}

std::string interface_with(std::uint32_t address) {
    ifaddrs* first = nullptr;
    ::getifaddrs(&first);
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, ::freeifaddrs};
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
        if (each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET &&
            ntohl(reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr.s_addr) == address) {
            return each->ifa_name;
        }
    }
    return {};
}

Finding check_mtu(const Settings& settings) {
    constexpr int least_mtu = packet_bytes + 28;
    const std::string name = interface_with(Endpoint::parse(settings.text("listen"), "--listen").address);
    int mtu = 0;
    if (!(std::ifstream{std::format("/sys/class/net/{}/mtu", name)} >> mtu)) {
        return {"no interface has this address",
                "Give --listen this host's address on the camera's data network"};
    }
    return {std::format("{} on {}", mtu, name),
            mtu >= least_mtu ? ""
                             : std::format("The camera's packets need {}. Run: sudo ip link set {} mtu 9000",
                                           least_mtu, name)};
}

Finding check_priority() {
    const Priority priority = std::async(std::launch::async, raise_thread_priority).get();
    return {std::string{name_of(priority)},
            priority == Priority::real_time
                ? ""
                : "Other work can delay the receiver. Install udev/90-fccd.limits.conf, and log in again"};
}

Finding check_simd() {
    const std::string target = kernels::simd_target();
    const bool narrow = target.starts_with("SS") || target.starts_with("EMU");
    return {
        target,
        narrow
            ? "Line rate needs AVX2. Use a newer processor, or pass its features on to this virtual machine"
            : ""};
}

Finding check_disk_space(const OutputFile& probe) {
    const double minutes = static_cast<double>(probe.room_bytes()) / line_rate_bytes_per_s / 60;
    return {std::format("{}, or {:.0f} minutes at line rate", format_bytes(probe.room_bytes()), minutes),
            minutes >= 5 ? "" : "Free some space, or write to another disk"};
}

Finding check_disk_speed(const OutputFile& probe) {
    const std::vector<char> block(mebibyte, 'x');
    const std::uint64_t blocks = std::min<std::uint64_t>(256, probe.room_bytes() / 2 / mebibyte);
    const Stopwatch watch;
    std::ofstream file{probe.working_path(), std::ios::binary};
    for (std::uint64_t i = 0; i < blocks; ++i) {
        file.write(block.data(), std::ssize(block));
    }
    file.close();
    probe.sync();
    const double bytes_per_s = static_cast<double>(probe.size_bytes()) / watch.seconds();
    return {format_bytes(static_cast<std::uint64_t>(bytes_per_s)) + "/s",
            bytes_per_s >= line_rate_bytes_per_s
                ? ""
                : std::format("Line rate needs {:.0f} MB/s. Write to a faster disk, or lower the frame rate",
                              line_rate_bytes_per_s / 1e6)};
}

}  // namespace

Summary run_doctor(const Invocation& call) {
    Summary summary;
    std::uint64_t problems = 0;
    const auto note = [&](const std::string& name, const Finding& finding) {
        summary.add(
            name,
            NamedValues{{"found", finding.value}, {"ok", finding.cure.empty()}, {"remedy", finding.cure}});
        problems += finding.cure.empty() ? 0 : 1;
    };
    note("socket_buffer", check_socket(call.settings));
    note("mtu", check_mtu(call.settings));
    note("priority", check_priority());
    note("simd", check_simd());
    const OutputFile probe{std::filesystem::path{call.settings.text("folder")} / "fccd-doctor",
                           /*overwrite=*/true};
    note("disk_space", check_disk_space(probe));
    note("disk_speed", check_disk_speed(probe));
    summary.add("problems", problems);
    return summary;
}

}  // namespace fccd
