#include "tools/emulator/faults.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "tools/emulator/random.h"

namespace fccd {
namespace {

using Kind = Faults::Kind;

/// In the order of `Kind`. A part in brackets may be left out.
constexpr auto forms = std::to_array<std::string_view>(
    {"drop@FRAME:PACKET[+COUNT]", "swap@FRAME:PACKET", "duplicate@FRAME:PACKET[+COUNT]", "stray@FRAME:PACKET",
     "junk@FRAME:PACKET", "bad@FRAME:PACKET[+COUNT]", "skip@FRAME[+COUNT]", "restart@FRAME",
     "pause@FRAME=SECONDS", "shift@FRAME=COUNTS", "loss=CHANCE", "frame-loss=CHANCE", "reorder=CHANCE",
     "duplicates=CHANCE", "trailers=CHANCE", "control-loss=CHANCE"});

std::string_view name_in(std::string_view text) {
    return text.substr(0, text.find_first_of("@="));
}

/// Takes a `marker` and the number after it from the end of `text`. False unless that matches `form`.
template <typename T>
bool take_number(std::string_view& text, char marker, std::string_view form, T& number) {
    const std::size_t at = text.find(marker);
    if (at == std::string_view::npos) {
        return !form.contains(marker) || marker == '+';
    }
    std::string_view digits = text.substr(at + 1);
    digits.remove_prefix(digits.starts_with('+') ? 1 : 0);
    const auto parsed = parse_number<T>(digits);
    text = text.substr(0, at);
    number = parsed.value_or(number);
    return parsed && form.contains(marker);
}

}  // namespace

Faults::Faults(std::string_view text, std::size_t packets_per_frame, std::uint64_t seed)
    : packets_per_frame_{packets_per_frame}, seed_{seed} {
    const std::string lower = lower_case(text);
    for (const std::string_view each : split(lower, ",; \t\r\n")) {
        faults_.push_back(parse(each));
    }
}

Faults::Fault Faults::parse(std::string_view text) const {
    const auto* const form = std::ranges::find(forms, name_in(text), name_in);
    if (form == forms.end()) {
        std::string all;
        for (const std::string_view each : forms) {
            all.append(" ").append(each);
        }
        throw InputError{"--faults: '{}' is not a fault. They are:{}", text, all};
    }
    Fault fault{static_cast<Kind>(form - forms.begin())};
    std::size_t packet = 0;
    std::string_view rest = text;
    const bool well_formed =
        take_number(rest, '=', *form, fault.value) && take_number(rest, '+', *form, fault.count) &&
        take_number(rest, ':', *form, packet) && take_number(rest, '@', *form, fault.first);
    const double least = fault.kind == Kind::shift ? -1e4 : 0;
    const double most = fault.kind >= Kind::loss ? 1 : 1e6;
    const bool in_range = fault.value >= least && fault.value <= most && packet < packets_per_frame_;
    if (!well_formed || !in_range) {
        throw InputError{
            "--faults: '{}' must have the form {}, with packets from 0 to {} and chances from 0 to 1", text,
            *form, packets_per_frame_ - 1};
    }
    if (fault.kind < Kind::skip) {
        fault.first = fault.first * packets_per_frame_ + packet;
    }
    return fault;
}

bool Faults::strikes(Kind kind, std::uint64_t frame, std::size_t packet) const {
    const std::uint64_t place = kind < Kind::skip ? frame * packets_per_frame_ + packet : frame;
    return std::ranges::any_of(faults_, [&](const Fault& fault) {
        if (fault.kind != kind) {
            return false;
        }
        return kind >= Kind::loss
                   ? uniform_from(hash_of(seed_, Use::fault, kind, frame, packet)) < fault.value
                   : place >= fault.first && place - fault.first < fault.count;
    });
}

double Faults::amount(Kind kind, std::uint64_t frame) const {
    double sum = 0;
    for (const Fault& fault : faults_) {
        sum += fault.kind == kind && fault.first == frame ? fault.value : 0;
    }
    return sum;
}

}  // namespace fccd
