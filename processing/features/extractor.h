#pragma once

#include "processing/features/canvas.h"
#include "processing/features/record.h"
#include "processing/features/registry.h"

namespace fccd::features {

/// One algorithm of each kind, all on one device. Not thread-safe.
class Extractor {
public:
    using Make = std::function<std::unique_ptr<plugin::Algorithm>(const Kind&)>;

    /// `make` stands in for `Kind::make` on the CPU. Throws InputError for settings that a kind refuses.
    Extractor(const Kinds& kinds, const NamedValues& settings, const Make& make = {});

    /// Facts about the image, and then the outputs of each kind.
    [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
    /// The settings that the results depend on.
    [[nodiscard]] const NamedValues& parameters() const { return parameters_; }
    [[nodiscard]] std::size_t batch_size() const { return batch_size_; }

    /// Fills the values of each record from the raster of its canvas. Throws Error, naming the kind and the
    /// image, if an algorithm fails.
    void measure(std::span<Canvas> canvases, std::span<Record* const> records);

private:
    struct Part {
        const Kind* kind;
        std::unique_ptr<plugin::Algorithm> algorithm;
        std::vector<plugin::Output> outputs{};
        std::size_t first_field = 0;
    };

    void run(const Part& part, std::span<Canvas> canvases, std::span<Record* const> records);

    Preparation preparation_;
    bool uses_window_;
    std::vector<Part> parts_;
    std::vector<Field> fields_;
    NamedValues parameters_;
    std::size_t batch_size_ = 1;
    std::vector<plugin::Picture> pictures_;
    std::vector<plugin::Results> results_;
};

/// The name of an image in a message.
[[nodiscard]] std::string label_of(const Record& record);

}  // namespace fccd::features
