#include "processing/features/extractor.h"

#include <algorithm>

namespace fccd::features {
namespace {

using plugin::Output;

bool takes_bytes(const Kind* kind) {
    return kind->plugin.takes == plugin::Pixels::bytes;
}

}  // namespace

std::string label_of(const Record& record) {
    return record.frame == 0 ? record.name : std::format("{}, frame {}", record.name, record.frame);
}

Extractor::Extractor(const Kinds& kinds, const NamedValues& settings, const Make& make)
    : preparation_{Preparation::from(settings)},
      uses_window_{std::ranges::any_of(kinds, takes_bytes)},
      fields_{{"shape", {"shape", "Rows and columns, after resizing.", 2, false, Output::Type::u32}},
              {"unknown", {"unknown", "Pixels whose value is unknown.", 1, false, Output::Type::u32}}} {
    if (uses_window_) {
        fields_.push_back(
            {"window", {"window", "The values that became 0 and 255.", 2, false, Output::Type::f32}});
    }
    std::string names;
    for (const Kind* kind : kinds) {
        Part& part = parts_.emplace_back(kind, make ? make(*kind) : kind->make(settings));
        part.outputs = kind->outputs_of(*part.algorithm);
        part.first_field = fields_.size();
        for (const Output& output : part.outputs) {
            fields_.emplace_back(kind->plugin.name + "/" + output.name, output);
        }
        batch_size_ = std::max(batch_size_, part.algorithm->batch_size());
        names += (names.empty() ? "" : ",") + kind->plugin.name;
        for (const auto& [name, value] : kind->options(settings).values) {
            parameters_[kind->plugin.name + "_" + name] = value;
        }
    }
    parameters_["kind"] = names;
    for (const char* name : {"resize", "window"}) {
        parameters_[name] = settings.contains(name) ? settings.at(name) : std::string{};
    }
}

void Extractor::measure(std::span<Canvas> canvases, std::span<Record* const> records) {
    for (std::size_t i = 0; Canvas& canvas : canvases) {
        canvas.prepare(preparation_);
        auto& values = records[i++]->values;
        values.resize(fields_.size());
        for (std::vector<double>& list : values) {
            list.clear();
        }
        values[0] = {static_cast<double>(canvas.size().rows), static_cast<double>(canvas.size().columns)};
        values[1] = {static_cast<double>(canvas.unknown_pixels())};
        if (uses_window_) {
            values[2] = {canvas.window().low, canvas.window().high};
        }
    }
    for (const Part& part : parts_) {
        try {
            run(part, canvases, records);
        } catch (...) {
            throw Error{"{} failed on {}{}: {}", part.kind->plugin.name, label_of(*records.front()),
                        records.size() > 1 ? " or an image after it" : "", what_was_thrown()};
        }
    }
}

void Extractor::run(const Part& part, std::span<Canvas> canvases, std::span<Record* const> records) {
    pictures_.clear();
    results_.clear();
    for (std::size_t i = 0; Canvas& canvas : canvases) {
        pictures_.push_back(canvas.picture(part.kind->plugin.takes));
        results_.push_back(std::span{records[i++]->values}.subspan(part.first_field, part.outputs.size()));
    }
    part.algorithm->process_batch(pictures_, results_);
    for (const plugin::Results results : results_) {
        part.kind->check(part.outputs, results);
    }
}

}  // namespace fccd::features
