#include "processing/laue/pattern.h"

#include <algorithm>
#include <tuple>

namespace fccd::laue {
namespace {

void put(const auto& list, Buffer& bytes) {
    bytes.append(bytes_of(list.size()));
    if (!list.empty()) {
        bytes.append(std::as_bytes(std::span{list}));
    }
}

void take(auto& list, std::span<const std::byte>& bytes) {
    list.resize(from_bytes<std::size_t>(bytes));
    const std::span<std::byte> target = std::as_writable_bytes(std::span{list});
    std::ranges::copy(bytes.subspan(sizeof(std::size_t), target.size()), target.begin());
    bytes = bytes.subspan(sizeof(std::size_t) + target.size());
}

}  // namespace

std::string Grain::doubt_text() const {
    std::string text;
    for (std::size_t bit = 0; bit < doubt_names.size(); ++bit) {
        if ((doubts >> bit & 1U) != 0) {
            text += (text.empty() ? "" : " ") + std::string{doubt_names.at(bit)};
        }
    }
    return text;
}

void for_each_tensor(const Grain& grain,
                     const std::function<void(const std::string&, const Tensor&)>& visit) {
    for (const auto& [name, tensors] : {std::pair{"strain", &grain.strain},
                                        {"strain_error", &grain.strain_error},
                                        {"stress", &grain.stress}}) {
        visit(std::string{name} + "_sample", tensors->sample);
        visit(std::string{name} + "_lab", tensors->lab);
        visit(std::string{name} + "_crystal", tensors->crystal);
    }
}

void Pattern::pack(Buffer& bytes) const {
    bytes.append(bytes_of(point));
    std::apply([&](const auto&... list) { (put(list, bytes), ...); },
               std::tie(file, note, peaks, grains, spots));
}

Pattern Pattern::unpack(std::span<const std::byte>& bytes) {
    Pattern it{from_bytes<Point>(bytes)};
    bytes = bytes.subspan(sizeof(Point));
    std::apply([&](auto&... list) { (take(list, bytes), ...); },
               std::tie(it.file, it.note, it.peaks, it.grains, it.spots));
    return it;
}

}  // namespace fccd::laue
