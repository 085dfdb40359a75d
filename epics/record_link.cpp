#include "epics/record_link.h"

#include <alarm.h>
#include <dbAccess.h>
#include <dbCommon.h>
#include <dbLock.h>
#include <devSup.h>
#include <recGbl.h>
#include <recSup.h>
#include <registryCommon.h>

#include <array>
#include <utility>

#include "epics/records.h"
#include "processing/core/error.h"

namespace fccd {
namespace {

using Type = Parameter::Type;

class RecordLock {
public:
    explicit RecordLock(const DBADDR& record) : record_{record.precord} { dbScanLock(record_); }
    ~RecordLock() { dbScanUnlock(record_); }
    RecordLock(const RecordLock&) = delete;
    RecordLock& operator=(const RecordLock&) = delete;

private:
    dbCommon* record_;
};

/// Every record type that is used has its one entry in the same place. An ao expects one more.
struct DeviceSupport {
    dset common;
    long (*process)(dbCommon*);
    long (*unused)(dbCommon*);
};

long process_setpoint(dbCommon* record) {
    return record->dpvt != nullptr ? static_cast<RecordLink*>(record->dpvt)->take_put() : -1;
}

long process_waiter(dbCommon* record) {
    if (record->dpvt != nullptr && record->pact == 0) {
        static_cast<RecordLink*>(record->dpvt)->hold_completion();
    }
    return 0;
}

void raise_and_process(DBADDR& record, Alarm alarm) {
    if (alarm != Alarm::none) {
        recGblSetSevr(record.precord, STATE_ALARM, static_cast<epicsEnum16>(alarm));
    }
    dbProcess(record.precord);
}

template <typename T>
T get(DBADDR& record, short type) {
    T value{};
    dbGet(&record, type, &value, nullptr, nullptr, nullptr);
    return value;
}

}  // namespace

void register_device_support() {
    static const DeviceSupport setpoint{{6, nullptr, nullptr, nullptr, nullptr}, process_setpoint, nullptr};
    static const DeviceSupport waiter{{6, nullptr, nullptr, nullptr, nullptr}, process_waiter, nullptr};
    static constexpr std::array names{setpoint_support, waiter_support};
    const std::array<const dset*, 2> supports{&setpoint.common, &waiter.common};
    registerDevices(pdbbase, supports.size(), names.data(), supports.data());
}

DBADDR find_record(const std::string& name) {
    DBADDR record{};
    if (dbNameToAddr(name.c_str(), &record) != 0) {
        throw Error{"the IOC has no record {}", name};
    }
    return record;
}

void post_to_record(DBADDR& record, short type, const void* values, std::size_t count, Alarm alarm) {
    const RecordLock lock{record};
    dbPut(&record, type, values, static_cast<long>(count));
    raise_and_process(record, alarm);
}

RecordLink::RecordLink(Station& station, TaskThread& publisher, const Channel& channel,
                       const std::string& prefix)
    : station_{station}, publisher_{publisher}, channel_{channel} {
    if (const std::string name = reading_name(channel); !name.empty()) {
        read_back_ = find_record(prefix + name);
    }
    if (channel.role == Channel::Role::array) {
        array_ = find_record(prefix + std::string{channel.name()});
        columns_ = find_record(prefix + columns_name(channel));
    }
    if (channel.writable()) {
        setpoint_ = find_record(prefix + std::string{channel.name()});
        waiter_ = find_record(prefix + waiter_name(channel));
        setpoint_.precord->dpvt = waiter_.precord->dpvt = this;
        waiter_.precord->udf = 0;
    }
}

RecordLink::~RecordLink() {
    disconnect();
}

void RecordLink::disconnect() {
    if (setpoint_.precord != nullptr) {
        const RecordLock lock{setpoint_};
        setpoint_.precord->dpvt = waiter_.precord->dpvt = nullptr;
    }
}

void RecordLink::publish(const Reading& reading) {
    if (array_.precord != nullptr) {
        const std::shared_ptr<const Image> image = station_.array(channel_.name());
        const auto columns = static_cast<epicsInt32>(image->columns);
        post_to_record(columns_, DBR_LONG, &columns, 1);
        post_to_record(array_, DBR_FLOAT, image->values.data(), image->values.size());
    }
    if (read_back_.precord != nullptr) {
        const RecordLock lock{read_back_};
        write_value(read_back_, reading.value);
        raise_and_process(read_back_, reading.alarm);
    }
    if (setpoint_.precord != nullptr) {
        const RecordLock lock{setpoint_};
        latest_ = reading.value;
        settle();
    }
}

void RecordLink::write_value(DBADDR& record, const Value& value) const {
    if (const auto* real = std::get_if<double>(&value)) {
        dbPut(&record, DBR_DOUBLE, real, 1);
    } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        dbPut(&record, DBR_INT64, integer, 1);
    } else if (channel_.row.type == Type::choice) {
        const auto index = static_cast<epicsEnum16>(channel_.index_of(value));
        dbPut(&record, DBR_ENUM, &index, 1);
    } else if (channel_.row.type == Type::path) {
        const std::string text =
            std::get<std::string>(value).substr(0, static_cast<std::size_t>(record.no_elements) - 1);
        dbPut(&record, DBR_CHAR, text.c_str(), std::ssize(text) + 1);
    } else {
        std::array<char, MAX_STRING_SIZE> text{};
        std::get<std::string>(value).copy(text.data(), text.size() - 1);
        dbPut(&record, DBR_STRING, text.data(), 1);
    }
}

std::string RecordLink::put_text() {
    if (channel_.row.type == Type::real) {
        return to_text(get<double>(setpoint_, DBR_DOUBLE));
    }
    if (channel_.row.type == Type::integer) {
        return std::to_string(get<epicsInt32>(setpoint_, DBR_LONG));
    }
    if (channel_.row.type == Type::choice) {
        const auto index = get<epicsEnum16>(setpoint_, DBR_ENUM);
        return channel_.choice(index).empty() ? std::to_string(index) : channel_.choice(index);
    }
    std::array<char, long_text_bytes + 1> text{};
    long count = channel_.row.type == Type::path ? long_text_bytes : 1;
    dbGet(&setpoint_, channel_.row.type == Type::path ? DBR_CHAR : DBR_STRING, text.data(), nullptr, &count,
          nullptr);
    return text.data();
}

long RecordLink::take_put() {
    just_put_ = false;
    if (refreshing_) {
        return 0;
    }
    try {
        const std::string text = put_text();
        station_.write(channel_.name(), text);
        put_was_stop_ = text == channel_.choice(0);
    } catch (const std::exception&) {
        // The station has said why.
        write_value(setpoint_, station_.read(channel_.name()).value);
        recGblSetSevr(setpoint_.precord, WRITE_ALARM, INVALID_ALARM);
        return -1;
    }
    just_put_ = true;
    ++puts_in_flight_;
    publisher_.post([this] {
        const RecordLock lock{setpoint_};
        --puts_in_flight_;
        settle();
    });
    return 0;
}

void RecordLink::hold_completion() {
    if (std::exchange(just_put_, false)) {
        waits_for_end_ = !put_was_stop_;
        waiter_.precord->pact = 1;
    }
}

void RecordLink::settle() {
    if (puts_in_flight_ > 0) {
        return;
    }
    // An action that is ending keeps the 0 that was put.
    const bool under_way = channel_.role == Channel::Role::action && channel_.index_of(latest_) != 0;
    const bool ending = under_way && put_was_stop_;
    if (!ending && (put_text() != to_text(latest_) || setpoint_.precord->time.secPastEpoch == 0)) {
        refreshing_ = true;
        write_value(setpoint_, latest_);
        dbProcess(setpoint_.precord);
        refreshing_ = false;
    }
    put_was_stop_ = ending;
    if (waiter_.precord->pact != 0 && !(waits_for_end_ && under_way)) {
        just_put_ = false;
        waiter_.precord->rset->process(waiter_.precord);
    }
}

}  // namespace fccd
