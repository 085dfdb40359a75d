#include "epics/network.h"

#include <envDefs.h>
#include <osiSock.h>
#include <unistd.h>

#include <cstdlib>

#include "daemon/wire/endpoint.h"
#include "processing/core/error.h"

namespace fccd {
namespace {

/// Channel Access would hang for ever on a port that it cannot share.
void require_search_port(const std::string& address) {
    constexpr unsigned short usual = 5064;
    const bool own = envGetConfigParamPtr(&EPICS_CAS_SERVER_PORT) != nullptr;
    const unsigned short port =
        envGetInetPortConfigParam(own ? &EPICS_CAS_SERVER_PORT : &EPICS_CA_SERVER_PORT, usual);
    sockaddr_in place{};
    aToIPAddr(address.c_str(), port, &place);
    const int probe = ::socket(AF_INET, SOCK_DGRAM, 0);
    epicsSocketEnableAddressUseForDatagramFanout(probe);
    const bool taken =
        ::bind(probe, reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0 && errno == EADDRINUSE;
    ::close(probe);
    if (taken) {
        throw InputError{
            "another program holds the UDP port {}:{}, which Channel Access needs. Stop it, or set "
            "EPICS_CAS_SERVER_PORT",
            address, port};
    }
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): see the header
void configure_epics_network(const Settings& settings) {
    const Endpoint interface = Endpoint::parse(settings.text("epics_interface"), "--epics-interface", 0);
    const std::string endpoint = interface.text();
    const std::string address = endpoint.substr(0, endpoint.find(':'));
    if (settings.find("prefix") != nullptr) {  // other commands are only clients
        require_search_port(address);
    }
    for (const std::string protocol : {"EPICS_CA", "EPICS_PVA"}) {
        ::setenv((protocol + "S_INTF_ADDR_LIST").c_str(), address.c_str(), 1);
        if (interface.is_loopback()) {
            ::setenv((protocol + "S_AUTO_BEACON_ADDR_LIST").c_str(), "NO", 1);
            ::setenv((protocol + "S_BEACON_ADDR_LIST").c_str(), address.c_str(), 1);
            // A site's own lists still say where to look for outside PVs.
            ::setenv((protocol + "_AUTO_ADDR_LIST").c_str(), "NO", 0);
            ::setenv((protocol + "_ADDR_LIST").c_str(), address.c_str(), 0);
        }
    }
}

void configure_epics_client(const std::string& host) {
    if (!host.empty() ||
        (std::getenv("EPICS_CA_ADDR_LIST") == nullptr && std::getenv("EPICS_CA_AUTO_ADDR_LIST") == nullptr)) {
        ::setenv("EPICS_CA_AUTO_ADDR_LIST", "NO", 1);
        ::setenv("EPICS_CA_ADDR_LIST", host.empty() ? "127.0.0.1" : host.c_str(), 1);
    }
}

void keep_epics_threads_ordinary(char** arguments) {
    constexpr const char* variable = "EPICS_ALLOW_POSIX_THREAD_PRIORITY_SCHEDULING";
    if (std::getenv(variable) == nullptr) {
        ::setenv(variable, "NO", 1);
        ::execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), arguments);
    }
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace fccd
