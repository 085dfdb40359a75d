#include "epics/ioc.h"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "epics/nt_image.h"
#include "epics/records.h"
#include "processing/core/error.h"
#include "processing/core/locations.h"
#include "processing/core/text.h"

#include <asDbLib.h>
#include <dbAccess.h>
#include <dbStaticLib.h>
#include <epicsExit.h>
#include <errlog.h>
#include <iocInit.h>

#include "epics/record_link.h"

extern "C" int register_soft_ioc(DBBASE* base);
extern "C" int dbThreadRealtimeLock;  // NOLINT(readability-identifier-naming)

namespace fccd {
namespace {

void require(long status, std::string_view step) {
    if (status != 0) {
        errlogFlush();
        throw Error{"the IOC could not {}. EPICS gives the reason above", step};
    }
}

void load_text(std::string text) {
    require(dbReadDatabaseFP(&pdbbase, ::fmemopen(text.data(), text.size(), "r"), nullptr, nullptr),
            "load its records");
}

void build_database(const Station& station, const Settings& settings) {
    const std::string records = database_text(station.channels(), settings.text("prefix"));
    const std::string definitions = locations::epics_definitions();
    require(dbLoadDatabase(definitions.c_str(), nullptr, nullptr), "load " + definitions);
    require(register_soft_ioc(pdbbase), "register its record types");
    load_text(device_definitions());
    register_device_support();
    load_text(records);

    const std::string& access_file = settings.text("access_file");
    if (!access_file.empty()) {
        std::ignore = read_file(access_file, std::size_t{1} << 24U);
        asSetFilename(std::filesystem::absolute(access_file).c_str());
    }
    dbThreadRealtimeLock = 0;  // it would pin every buffer that was ever reserved
    if (iocBuild() != 0 && !access_file.empty()) {
        errlogFlush();
        throw InputError{"{} is not a valid access security file. EPICS gives the line above", access_file};
    }
}

/// EPICS prints on standard output, which is for the summary. This diverts that, and shuts EPICS down.
class EpicsLifetime {
public:
    EpicsLifetime() { ::dup2(STDERR_FILENO, STDOUT_FILENO); }
    ~EpicsLifetime() {
        epicsExitCallAtExits();
        std::fflush(stdout);
        ::dup2(standard_output_, STDOUT_FILENO);
        ::close(standard_output_);
    }
    EpicsLifetime(const EpicsLifetime&) = delete;
    EpicsLifetime& operator=(const EpicsLifetime&) = delete;

private:
    int standard_output_ = ::dup(STDOUT_FILENO);
};

}  // namespace

struct Ioc::Records {
    EpicsLifetime lifetime;
    std::unique_ptr<NtImage> pva_image;
    std::map<std::string_view, DBADDR> waveforms;
    std::map<const Channel*, RecordLink> links;
    /// Last, so that it has finished before the links go.
    TaskThread publisher;

    void publish(const Station& station, const Channel& channel, const Reading& reading) {
        if (channel.name().ends_with(":UniqueId_RBV")) {
            const std::string_view block = channel.name().substr(0, channel.name().find(':') + 1);
            const auto snapshot = station.snapshot(block);
            if (snapshot && waveforms.contains(block)) {
                post_to_record(waveforms.at(block), DBR_SHORT, snapshot->image.words.data(),
                               snapshot->image.words.size());
            } else if (snapshot) {
                pva_image->post(*snapshot);
            }
        }
        links.at(&channel).publish(reading);
    }
};

Ioc::Ioc(Station& station, const Settings& settings)
    : station_{station}, records_{std::make_unique<Records>()} {
    const std::string& prefix = settings.text("prefix");
    // The servers' threads descend from the publisher's, and must not share the acquisition's priority.
    records_->publisher.call([&] {
        ::setpriority(PRIO_PROCESS, 0, 0);
        build_database(station, settings);
        for (const std::string_view block : waveform_blocks) {
            records_->waveforms[block] = find_record(std::format("{}{}ArrayData", prefix, block));
        }
        records_->pva_image = std::make_unique<NtImage>(prefix + "Pva1:Image");
        for (const Channel& channel : station.channels()) {
            records_->links.try_emplace(&channel, station, records_->publisher, channel, prefix);
        }
    });
    subscription_ = station.listen([this](const Channel& channel, const Reading& reading) {
        records_->publisher.post(
            [this, &channel, reading] { records_->publish(station_, channel, reading); });
    });
    records_->publisher.call([] {
        require(iocRun(), "start");
        errlogFlush();
        std::fflush(stdout);
    });
}

Ioc::~Ioc() {
    subscription_.reset();
    records_->publisher.call([this] {
        for (auto& [channel, link] : records_->links) {
            link.disconnect();
        }
    });
}

}  // namespace fccd
