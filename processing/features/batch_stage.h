#pragma once

#include <deque>

#include "processing/core/stage.h"
#include "processing/features/extractor.h"
#include "processing/features/image_loader.h"

namespace fccd::features {

/// Turns a batch of packed entries into packed records. Each back end has a thread, and takes its next
/// images whenever it is free.
class BatchStage : public Stage {
public:
    explicit BatchStage(std::vector<Extractor> back_ends);

    [[nodiscard]] const Extractor& extractor() const { return workers_.front().extractor; }

    void process(std::span<std::byte> item, Buffer& result) override;

private:
    struct Worker {
        Extractor extractor;
        ImageLoader loader{};
        std::vector<Canvas> canvases{};
        std::vector<Record*> records{};
    };

    /// False once there are no more.
    bool work_on_some(Worker& worker);

    std::deque<Worker> workers_;
    /// These only grow, so that their strings and lists are reused.
    std::vector<Entry> entries_;
    std::vector<Record> records_;
    std::size_t count_ = 0;
    std::atomic<std::size_t> next_ = 0;
};

}  // namespace fccd::features
