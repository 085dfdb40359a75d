#include "processing/features/feature_sink.h"

#include "processing/core/log.h"
#include "processing/core/packing.h"

namespace fccd::features {

bool FeatureSink::resumes(const Settings& settings) {
    return settings.flag("resume") && std::filesystem::exists(settings.required("out"));
}

FeatureSink::FeatureSink(const Settings& settings, const Extractor& extractor)
    : output_{settings.required("out"), settings.flag("overwrite") || resumes(settings)},
      may_publish_{!output_.replaces_another() || resumes(settings)},
      writer_{output_, extractor.fields(), extractor.parameters()} {
    if (!resumes(settings)) {
        return;
    }
    const FeatureReader earlier{output_.path()};
    for (const auto& [name, value] : extractor.parameters()) {
        const auto old = earlier.parameters().find(name);
        if (old != earlier.parameters().end() && old->second != value) {
            throw InputError{
                "{} was made with {} = '{}', not '{}'. Resume with its settings, or choose another --out",
                output_.path().string(), name, to_text(old->second), to_text(value)};
        }
    }
    earlier.read(extractor.fields(), [this](const Record& record) { writer_.append(record); });
    images_at_commit_ = tally_.images = tally_.resumed = earlier.images();
    last_commit_ = Clock::now();
}

void FeatureSink::consume(std::span<const std::byte> result) {
    constexpr std::size_t most_shown = 20;
    while (!result.empty()) {
        packing::unpack(result, record_);
        writer_.append(record_);
        if (record_.problem.empty()) {
            ++tally_.images;
        } else if (++tally_.skipped <= most_shown) {
            tally_.problems.push_back(record_.problem.starts_with(record_.name)
                                          ? record_.problem
                                          : std::format("{}: {}", label_of(record_), record_.problem));
            log::warning("skipped: {}", tally_.problems.back());
        }
    }
    idle();
}

void FeatureSink::idle() {
    const std::chrono::duration<double> waited = Clock::now() - last_commit_;
    if (waited.count() < 0.5 || tally_.images == images_at_commit_) {
        return;
    }
    last_commit_ = Clock::now();
    writer_.commit();
    if (may_publish_) {
        output_.publish();
    }
    const auto images = static_cast<double>(tally_.images - std::exchange(images_at_commit_, tally_.images));
    log::progress(std::format("{} images, {:.0f} a second", tally_.images, images / waited.count()));
}

void FeatureSink::finish(bool complete) {
    writer_.finish(complete);
    output_.finish();
}

}  // namespace fccd::features
