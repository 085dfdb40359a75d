#include "processing/features/batch_stage.h"

#include "processing/core/packing.h"
#include "processing/core/parallel.h"

namespace fccd::features {

BatchStage::BatchStage(std::vector<Extractor> back_ends) {
    for (Extractor& extractor : back_ends) {
        Worker& worker = workers_.emplace_back(std::move(extractor));
        worker.canvases.resize(worker.extractor.batch_size());
    }
}

void BatchStage::process(std::span<std::byte> item, Buffer& result) {
    count_ = 0;
    for (std::span<const std::byte> rest = item; !rest.empty(); ++count_) {
        packing::unpack(rest, count_ < entries_.size() ? entries_[count_] : entries_.emplace_back());
    }
    records_.resize(entries_.size());
    next_ = 0;
    for_each_parallel(workers_.size(), workers_.size(), [this](std::size_t worker) {
        while (work_on_some(workers_[worker])) {
        }
    });
    for (const Record& record : std::span{records_}.first(count_)) {
        packing::pack(record, result);
    }
}

bool BatchStage::work_on_some(Worker& worker) {
    constexpr std::size_t most_pixels = std::size_t{1} << 26U;
    worker.records.clear();
    std::size_t pixels = 0;
    std::size_t place = 0;
    while (worker.records.size() < worker.canvases.size() && pixels < most_pixels &&
           (place = next_++) < count_) {
        const Entry& entry = entries_[place];
        Record& record = records_[place];
        record.name = entry.name;
        record.frame = entry.frame;
        record.problem.clear();
        try {
            Raster& raster = worker.canvases[worker.records.size()].raster;
            worker.loader.load(entry, raster);
            pixels += raster.pixels();
            worker.records.push_back(&record);
        } catch (const InputError& error) {
            record.problem = error.what();
            record.values.clear();
        }
    }
    if (!worker.records.empty()) {
        worker.extractor.measure(std::span{worker.canvases}.first(worker.records.size()), worker.records);
    }
    return place < count_;
}

}  // namespace fccd::features
