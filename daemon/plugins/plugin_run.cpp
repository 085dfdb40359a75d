#include "daemon/plugins/plugin_run.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "processing/core/parallel.h"
#include "processing/fastccd/frame_values.h"
#include "processing/features/extractor.h"
#include "processing/features/image_loader.h"

namespace fccd {
namespace {

/// For frames that wait, were they all saturated, and again for results that wait for a slow disk.
constexpr std::size_t queue_bytes = 128 * mebibyte;
constexpr std::size_t most_bytes_per_pixel = 6;

/// A frame that owns its arrays. Reusing one spares their allocation.
class HeldFrame {
public:
    ReducedFrame frame;

    void hold(const ReducedFrame& from, Storage form) {
        const auto keep = [](auto& own, auto& view) {
            own.assign(view.begin(), view.end());
            view = own;
        };
        frame = from;
        frame.raw = form == Storage::raw ? from.raw : decltype(from.raw){};
        keep(gaps_, frame.gaps);
        keep(index_, frame.index);
        keep(intensity_, frame.intensity);
        keep(dense_, frame.dense);
        keep(raw_, frame.raw);
        keep(flagged_index_, frame.flagged_index);
        keep(flagged_word_, frame.flagged_word);
    }

private:
    std::vector<PacketRange> gaps_;
    std::vector<float> dense_;
    std::vector<std::uint32_t> index_, flagged_index_;
    std::vector<std::uint16_t> intensity_, raw_, flagged_word_;
};

}  // namespace

struct PluginRun::Shared {
    const features::Kind& kind;
    NamedValues settings;
    Geometry geometry;
    Storage form;

    std::mutex mutex{};
    std::condition_variable changed{};
    std::deque<std::unique_ptr<HeldFrame>> queue{};
    std::vector<std::unique_ptr<HeldFrame>> spare{};
    News news{};
    std::size_t news_bytes = 0;
    std::optional<Clock::time_point> busy_since = Clock::now();
    bool closing = false;
    bool ended = false;

    /// Gives back the last frame, and waits for the next. Null at the end.
    std::unique_ptr<HeldFrame> next(std::unique_ptr<HeldFrame> last) {
        std::unique_lock lock{mutex};
        if (last) {
            spare.push_back(std::move(last));
        }
        busy_since.reset();
        changed.wait(lock, [this] { return queue.empty() ? closing : news_bytes < queue_bytes; });
        busy_since = Clock::now();
        if (!queue.empty()) {
            last = std::move(queue.front());
            queue.pop_front();
        }
        return last;
    }

    void measure_frames() {
        features::Extractor extractor{{&kind}, settings};
        {
            const std::scoped_lock lock{mutex};
            news.fields = extractor.fields();
            news.parameters = extractor.parameters();
        }
        features::Canvas canvas;
        std::vector<float> scratch;
        for (std::unique_ptr<HeldFrame> held; (held = next(std::move(held)));) {
            features::Record record{"live", held->frame.number};
            features::fill_raster(frame_values(held->frame, form, geometry, scratch), geometry.columns(),
                                  canvas.raster);
            extractor.measure({&canvas, 1}, std::array{&record});
            const std::scoped_lock lock{mutex};
            for (const std::vector<double>& values : record.values) {
                news_bytes += (values.size() + 8) * sizeof(double);  // with what the list itself takes
            }
            news.records.push_back(std::move(record));
        }
    }

    void wait_until_ended() {
        std::unique_lock lock{mutex};
        changed.wait(lock, [this] { return ended; });
    }

    void work(std::shared_ptr<Shared> earlier) {
        give_way_to_storage();
        if (earlier) {
            std::exchange(earlier, nullptr)->wait_until_ended();
        }
        std::string failure;
        try {
            measure_frames();
        } catch (...) {
            failure = features::what_was_thrown();
        }
        const std::scoped_lock lock{mutex};
        news.failure = failure;
        busy_since.reset();
        queue.clear();
        spare.clear();
        ended = true;
        changed.notify_all();
    }
};

PluginRun::PluginRun(const features::Kind& kind, NamedValues settings, const Geometry& geometry, Storage form,
                     const PluginRun* earlier)
    : shared_{std::make_shared<Shared>(kind, std::move(settings), geometry, form)} {
    std::thread{&Shared::work, shared_, earlier != nullptr ? earlier->shared_ : nullptr}.detach();
}

PluginRun::~PluginRun() {
    close(Clock::now());
}

void PluginRun::offer(const FrameForms& forms) {
    Shared& shared = *shared_;
    const ReducedFrame& frame = forms[shared.form];
    if (frame.status == FrameStatus::missing) {
        return;
    }
    std::unique_lock lock{shared.mutex};
    ++shared.news.frames_offered;
    if (shared.ended || shared.closing ||
        shared.queue.size() * shared.geometry.pixels() * most_bytes_per_pixel >= queue_bytes) {
        ++shared.news.frames_skipped;
        return;
    }
    std::unique_ptr<HeldFrame> held;
    if (shared.spare.empty()) {
        held = std::make_unique<HeldFrame>();
    } else {
        held = std::move(shared.spare.back());
        shared.spare.pop_back();
    }
    lock.unlock();
    held->hold(frame, shared.form);
    lock.lock();
    shared.queue.push_back(std::move(held));
    shared.changed.notify_all();
}

void PluginRun::close(Clock::time_point deadline) {
    std::unique_lock lock{shared_->mutex};
    shared_->closing = true;
    shared_->changed.notify_all();
    shared_->changed.wait_until(lock, deadline, [this] { return shared_->ended; });
    shared_->queue.clear();
    shared_->spare.clear();
    shared_->changed.notify_all();
}

PluginRun::Clock::duration PluginRun::busy_for() const {
    const std::scoped_lock lock{shared_->mutex};
    return shared_->busy_since ? Clock::now() - *shared_->busy_since : Clock::duration{};
}

PluginRun::News PluginRun::news() {
    const std::scoped_lock lock{shared_->mutex};
    std::vector<features::Record> records = std::exchange(shared_->news.records, {});
    News news = shared_->news;
    news.records = std::move(records);
    shared_->news_bytes = 0;
    shared_->changed.notify_all();
    return news;
}

}  // namespace fccd
