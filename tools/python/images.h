#pragma once

#include "processing/volume/filter.h"
#include "tools/python/arrays.h"

namespace fccd::python {

/// A function from an array to one of the same shape. Any thread may apply it.
class PythonFilter : public volume::Filter {
public:
    /// The output has the type of `sample`, or else that of the input.
    PythonFilter(nb::callable function, std::string_view reach, const std::optional<AnyArray>& sample);

    [[nodiscard]] Index3 reach() const override { return reach_; }
    [[nodiscard]] SampleType output_type(SampleType given) const override { return type_.value_or(given); }
    [[nodiscard]] std::pair<std::size_t, std::size_t> scratch() const override { return {8, 0}; }
    void apply(const VoxelView& input, const VoxelSpan& output) const override;

private:
    nb::callable function_;
    Index3 reach_;
    std::optional<SampleType> type_;
};

/// It does not own them.
[[nodiscard]] volume::Chain chain_of(const std::vector<PythonFilter*>& filters);

}  // namespace fccd::python
