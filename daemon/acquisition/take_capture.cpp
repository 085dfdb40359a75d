#include "daemon/acquisition/take_capture.h"

#include <utility>

#include "daemon/input/capture_writer.h"
#include "daemon/input/udp_receiver.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t batch_bytes = mebibyte / 2;

/// Comes before each datagram in a batch.
struct Record {
    Endpoint sender;
    std::chrono::nanoseconds wall_time;
    std::size_t size;
};

/// A rough count of frames, for --frames and the summary. A replay of the capture gives the exact one.
class FrameTally {
public:
    void add(const Packet& packet, Counters& counters) {
        constexpr int longest_gap = 1000;
        const int step = newest_ ? static_cast<std::int16_t>(packet.wire_number - *newest_) : 1;
        if (step > 0 && step <= longest_gap && (newest_ || packet.counter == 0)) {
            finish(counters);
            counters.count_frames(FrameStatus::missing, static_cast<std::uint64_t>(step - 1));
            newest_ = packet.wire_number;
            open_ = true;
            packets_ = 0;
        }
        if (open_ && packet.wire_number == newest_) {
            packets_ += packet.counter == packets_ % 256 ? 1 : 0;
            if (packet.ends_in_tail() && (packet.counter + 1U) % 256 == packets_ % 256) {
                open_ = false;
                counters.count_frames(FrameStatus::whole);
            }
        }
    }

    void finish(Counters& counters) {
        counters.count_frames(FrameStatus::partial, std::exchange(open_, false) ? 1 : 0);
    }

private:
    std::optional<std::uint16_t> newest_;
    bool open_ = false;
    std::size_t packets_ = 0;
};

/// Packs datagrams into batches, so that the disk is written from another thread than the socket is read.
class BatchSource : public Source {
public:
    explicit BatchSource(const Settings& settings)
        : receiver_{open_receiver(ReceiverOptions::from(settings))},
          frames_{settings.count("frames")},
          silence_{settings.text("trigger") == "internal",
                   std::chrono::duration<double>{settings.real("timeout")}} {}

    [[nodiscard]] Endpoint address() const { return receiver_->address(); }

    void run(Feed& feed) override {
        receiver_->start();
        auto next_flush = receiver_->now();
        while (!feed.stop_requested() && !has_all_frames() && !timed_out()) {
            receiver_->read([&](const Datagram& datagram) { add(datagram, feed); });
            if (const auto now = receiver_->now(); now && now >= next_flush) {
                next_flush = *now + 100ms;
                flush(feed, Ending::running);
            }
        }
        if (timed_out()) {
            tally_.finish(counters_);
            counters_.count_frames(FrameStatus::missing,
                                   frames_ - std::min(frames_, counters_.frames_expected));
        }
        flush(feed, feed.stop_requested() ? Ending::stopped : Ending::finished);
    }

private:
    [[nodiscard]] bool has_all_frames() const { return frames_ > 0 && counters_.frames_expected >= frames_; }

    [[nodiscard]] bool timed_out() const {
        return silence_.ends_run && last_heard_ && receiver_->now() > *last_heard_ + silence_.timeout;
    }

    void add(const Datagram& datagram, Feed& feed) {
        if (has_all_frames()) {
            return;
        }
        ++counters_.packets_received;
        if (const auto packet = Packet::parse(datagram.bytes)) {
            tally_.add(*packet, counters_);
            last_heard_ = datagram.time;
        }
        if (batch_ && batch_->size() + sizeof(Record) + datagram.bytes.size() > batch_bytes) {
            feed.submit(std::move(batch_));
        }
        if (!batch_) {
            batch_ = feed.acquire();  // while this waits, the kernel queues, and counts what it has to drop
        }
        batch_->append(bytes_of(Record{datagram.sender, datagram.wall_time, datagram.bytes.size()}));
        batch_->append(datagram.bytes);
    }

    void flush(Feed& feed, Ending ending) {
        if (batch_) {
            feed.submit(std::move(batch_));
        }
        feed.report(bytes_of(SourceReport{receiver_->counters() += counters_, counters_.frames_expected,
                                          feed.fill(), ending}));
    }

    std::unique_ptr<UdpReceiver> receiver_;
    std::uint64_t frames_;
    SilenceRule silence_;
    Counters counters_;
    FrameTally tally_;
    std::optional<std::chrono::nanoseconds> last_heard_;
    Lease batch_;
};

class CopyStage : public Stage {
public:
    void process(std::span<std::byte> item, Buffer& result) override { result.append(item); }
};

class CaptureSink : public Sink {
public:
    CaptureSink(OutputFile& output, Endpoint destination, Ledger& ledger)
        : output_{output}, writer_{output, destination}, ledger_{ledger} {}

    void consume(std::span<const std::byte> batch) override {
        while (!batch.empty()) {
            const auto record = from_bytes<Record>(batch);
            writer_.write({batch.subspan(sizeof record, record.size), record.sender, record.wall_time, {}});
            batch = batch.subspan(sizeof record + record.size);
        }
        writer_.flush();
        output_.publish();
    }

    void report(std::span<const std::byte> status) override { ledger_.receive(status); }

private:
    OutputFile& output_;
    CaptureWriter writer_;
    Ledger& ledger_;
};

}  // namespace

Outcome take_capture(MPIFCCD& engine, const Request& request) {
    OutputFile output{request.settings.required("out"), request.settings.flag("overwrite")};
    BatchSource source{request.settings};
    BufferPool ring{live_ring_slots(request.settings, batch_bytes)};
    ring.preallocate(batch_bytes);
    Ledger ledger;
    CaptureSink sink{output, source.address(), ledger};
    {
        const ProgressLine progress{ledger};
        engine.stream({.source = &source,
                       .slots = &ring,
                       .stage = std::make_shared<CopyStage>(),
                       .sink = &sink,
                       .stop = &request.stop});
    }
    Outcome outcome = Outcome::from(ledger);
    if (outcome.counters.packets_received == 0) {
        throw Error{"nothing arrived at {}, so there is no file", source.address().text()};
    }
    output.finish();
    outcome.reason = outcome.ending == Ending::stopped ? "stopped on request" : "finished";
    outcome.files = {output.path()};
    outcome.size_bytes = output.size_bytes();
    return outcome;
}

}  // namespace fccd
