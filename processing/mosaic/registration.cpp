#include "processing/mosaic/registration.h"

#include <array>
#include <format>

namespace fccd::mosaic {
namespace {

constexpr std::size_t first_probes_per_axis = 3;
constexpr std::size_t probes_per_axis = 24;

Index longer_side(const Box& tile) {
    return std::max(tile.columns(), tile.rows());
}

Index first_radius(const RegistrationTask& task) {
    return task.radius > 0 ? std::min(task.radius, longer_side(task.tile) / 2)
                           : std::max<Index>((longer_side(task.tile) + 19) / 20, 8);
}

Vector step_of(const RegistrationTask& task, const TilePair& tiles) {
    return task.nominal[tiles.second] - task.nominal[tiles.first];
}

std::vector<Seam> first_seams(const RegistrationTask& task, const Matcher& matcher) {
    const std::vector<Question> questions = task.first_questions();
    std::vector<Seam> seams;
    for (const Match& match : matcher(questions)) {
        const auto [first, second] = questions[seams.size()].tiles;
        seams.push_back({first, second, match});
    }
    return seams;
}

/// A match on one spot may be chance if the nominal positions are wrong, so it counts for less.
double weight_as_evidence(const Match& match) {
    if (match.sure()) {
        return match.compelling ? 2 : 1;
    }
    return match.verdict == Match::Verdict::lone_spot ? 0.4 : 0;
}

double evidence_in(std::span<const Seam> seams) {
    return std::ranges::fold_left(
        seams, 0.0, [](double sum, const Seam& seam) { return sum + weight_as_evidence(seam.match); });
}

/// Whether, along each axis, at least half of the stage's steps gave a sure match.
bool is_convincing(const RegistrationTask& task, std::span<const Seam> seams,
                   std::span<const TilePair> adjacent) {
    std::array<Index, 2> balance{};
    for (const TilePair& tiles : adjacent) {
        --balance.at(step_of(task, tiles).axis());
    }
    for (const Seam& seam : seams) {
        balance.at(step_of(task, {seam.first, seam.second}).axis()) += seam.match.sure() ? 2 : 0;
    }
    return std::ranges::min(balance) >= 0;
}

/// Searches without bounds for the first `count` pairs along each axis. A step with no match has no weight.
std::vector<Step> probe(const RegistrationTask& task, std::span<const TilePair> pairs, std::size_t count,
                        const Matcher& matcher) {
    std::vector<Question> questions;
    for (std::array<std::size_t, 2> taken{}; const TilePair& tiles : pairs) {
        if (taken.at(step_of(task, tiles).axis())++ < count) {
            questions.push_back({tiles, {{}, Search::anywhere}});
        }
    }
    std::vector<Step> steps;
    for (const Match& match : matcher(questions)) {
        steps.push_back({step_of(task, questions[steps.size()].tiles), match.shift,
                         match.plausible() ? std::max(weight_as_evidence(match), 0.25) : 0});
    }
    return steps;
}

/// How the stage moved, from searches without bounds among the tiles that show most.
std::optional<LinearMap> probe_stage(const RegistrationTask& task, std::span<const Seam> seams,
                                     std::vector<TilePair> adjacent, const Matcher& matcher) {
    std::vector<double> contrast(task.nominal.size());
    for (const Seam& seam : seams) {
        contrast[seam.first] += seam.match.contrast;
        contrast[seam.second] += seam.match.contrast;
    }
    std::ranges::stable_sort(adjacent, std::greater{}, [&](const TilePair& tiles) {
        return std::min(contrast[tiles.first], contrast[tiles.second]);
    });
    // A few are enough if they leave no doubt.
    const double tolerance = 0.08 * static_cast<double>(longer_side(task.tile));
    const std::vector<Step> few = probe(task, adjacent, first_probes_per_axis, matcher);
    const std::optional<LinearMap> stage = find_stage(few, tolerance);
    if (stage && std::ranges::all_of(few, [&](const Step& step) {
            return step.weight > 1 && (step.measured - (*stage)(step.nominal)).length() < tolerance;
        })) {
        return stage;
    }
    std::vector<Step> many = probe(task, adjacent, probes_per_axis, matcher);
    std::erase_if(many, [](const Step& step) { return step.weight == 0; });
    return find_stage(many, tolerance);
}

void add_pins(std::span<const Pin> pins, std::vector<Seam>& seams) {
    for (const auto& [tiles, shift] : pins) {
        std::erase_if(seams, [&](const Seam& seam) {
            return std::minmax(seam.first, seam.second) == std::minmax(tiles.first, tiles.second);
        });
        seams.push_back({tiles.first, tiles.second, {Match::Verdict::sure, shift, 1}, true});
    }
}

/// Below this, an overlap is too faint for a failed match to mean anything.
double telling_contrast(std::span<const Seam> seams) {
    std::vector<double> contrasts;
    for (const Seam& seam : seams) {
        if (seam.kept() && !seam.pinned) {
            contrasts.push_back(seam.match.contrast);
        }
    }
    return median(contrasts) / 4;
}

/// Searches again for the pairs that should have matched.
void widen(std::vector<Seam>& seams, Index radius, const Matcher& matcher) {
    const double telling = telling_contrast(seams);
    std::vector<Question> questions;
    std::vector<Seam*> asked;
    for (Seam& seam : seams) {
        const bool on_edge = seam.match.verdict == Match::Verdict::on_edge;
        if (!seam.kept() && (on_edge || seam.match.contrast > telling)) {
            questions.push_back({{seam.first, seam.second}, {seam.predicted, radius}});
            asked.push_back(&seam);
        }
    }
    for (std::size_t i = 0; const Match& match : matcher(questions)) {
        Match& old = asked[i++]->match;
        if (match.plausible() &&
            (!old.plausible() || (match.score > old.score && (match.shift - old.shift).length() > 1))) {
            old = match;
        }
    }
}

std::string failure_of(const Placement& placement) {
    const double telling = telling_contrast(placement.seams);
    const auto kept = std::ranges::count_if(placement.seams, &Seam::kept);
    const auto contradicting = std::ranges::count_if(placement.seams, [&](const Seam& seam) {
        return !seam.kept() && seam.match.textured && seam.match.contrast > telling;
    });
    if (placement.seams.empty()) {
        return "no two tiles overlap";
    }
    if (kept == 0) {
        return std::format("none of the {} overlaps matches", placement.seams.size());
    }
    if (2 * contradicting > kept) {
        return std::format("{} overlaps show different things in their two tiles, and only {} match",
                           contradicting, kept);
    }
    return {};
}

}  // namespace

std::vector<Question> RegistrationTask::first_questions() const {
    std::vector<Question> questions;
    for (const TilePair& tiles : overlapping_pairs(nominal, tile)) {
        questions.push_back({tiles, {step_of(*this, tiles), first_radius(*this)}});
    }
    return questions;
}

Registration register_tiles(const RegistrationTask& task, const Matcher& matcher) {
    Registration result{.placement{}, .radius = first_radius(task)};
    std::vector<Vector> nominal = task.nominal;
    std::vector<Seam> seams = first_seams(task, matcher);
    const std::vector<TilePair> adjacent = adjacent_pairs(nominal, task.tile);
    const auto axes =
        is_convincing(task, seams, adjacent) ? std::nullopt : probe_stage(task, seams, adjacent, matcher);
    if (axes && std::ranges::any_of(adjacent, [&](const TilePair& tiles) {
            const Vector step = step_of(task, tiles);
            return 2 * ((*axes)(step)-step).length() > static_cast<double>(result.radius);
        })) {
        RegistrationTask turned = task;
        std::ranges::transform(task.nominal, turned.nominal.begin(), *axes);
        if (std::vector<Seam> other = first_seams(turned, matcher); evidence_in(other) > evidence_in(seams)) {
            seams = std::move(other);
            nominal = turned.nominal;
            result.axes = *axes;
        }
    }
    add_pins(task.pins, seams);
    result.placement = place(nominal, std::move(seams), task.solver);

    const Index side = longer_side(task.tile);
    for (const Index radius : {side / 6, side / 3}) {
        if (radius <= result.radius) {
            continue;
        }
        const auto kept_before = std::ranges::count_if(result.placement.seams, &Seam::kept);
        widen(result.placement.seams, radius, matcher);
        result.placement = place(nominal, result.placement.seams, task.solver);
        if (std::ranges::count_if(result.placement.seams, &Seam::kept) <= kept_before) {
            break;
        }
        result.radius = radius;
    }
    if (nominal.size() > 1) {
        result.failure = failure_of(result.placement);
    }
    return result;
}

std::string describe_axes(const LinearMap& axes) {
    std::string text;
    const auto add = [&](bool applies, std::string_view words) {
        if (applies) {
            text += std::format("{}{}", text.empty() ? "" : ", ", words);
        }
    };
    const bool swapped = axes.x.axis() == 1;
    add((swapped ? axes.x.y : axes.x.x) < 0, "x flipped");
    add((swapped ? axes.y.x : axes.y.y) < 0, "y flipped");
    add(swapped, "swapped");
    return text.empty() ? "as given" : text;
}

}  // namespace fccd::mosaic
