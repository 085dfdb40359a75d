#include "processing/warp/route.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace fccd::warp {
namespace {

/// Routes begin with the start and end with it too, to which every step is free.
class Router {
public:
    using Route = std::vector<std::size_t>;

    Router(std::size_t stops, const StepCost& cost) : stops_{stops}, costs_((stops + 1) * (stops + 1)) {
        for (std::size_t from = 0; from <= stops; ++from) {
            for (std::size_t to = 0; to < stops; ++to) {
                costs_[from * (stops + 1) + to] = static_cast<std::int32_t>(cost(from, to));
            }
        }
    }

    [[nodiscard]] Route in_order() const {
        Route route(stops_ + 2, stops_);
        std::iota(route.begin() + 1, route.end(), 0);
        return route;
    }

    [[nodiscard]] Route nearest_first() const {
        Route route = in_order();
        for (auto next = route.begin() + 1; next + 1 != route.end(); ++next) {
            const auto nearest = std::ranges::min_element(next, route.end() - 1, {},
                                                          [&](std::size_t to) { return step(next[-1], to); });
            std::rotate(next, nearest, nearest + 1);
        }
        return route;
    }

    [[nodiscard]] std::int64_t cost_of(const Route& route) const {
        return std::transform_reduce(route.begin(), route.end() - 1, route.begin() + 1, std::int64_t{0},
                                     std::plus{},
                                     [&](std::size_t from, std::size_t to) { return step(from, to); });
    }

    /// Moves each run of up to three stops to the first place where it is cheaper. False if none moved.
    bool improve(Route& route) const {
        bool moved = false;
        for (std::ptrdiff_t length = 1; length <= 3; ++length) {
            for (auto first = route.begin() + 1; route.end() - first > length; ++first) {
                moved |= move(route, first, first + length);
            }
        }
        return moved;
    }

private:
    [[nodiscard]] std::int64_t step(std::size_t from, std::size_t to) const {
        return costs_[from * (stops_ + 1) + to];
    }

    bool move(Route& route, Route::iterator run, Route::iterator end) const {
        const auto detour = [&](std::size_t before, std::size_t after) {
            return step(before, *run) + step(end[-1], after) - step(before, after);
        };
        for (auto place = route.begin() + 1; place != route.end(); ++place) {
            if ((place < run || place > end) && detour(place[-1], *place) < detour(run[-1], *end)) {
                place < run ? std::rotate(place, run, end) : std::rotate(run, end, place);
                return true;
            }
        }
        return false;
    }

    std::size_t stops_;
    std::vector<std::int32_t> costs_;
};

}  // namespace

std::vector<std::size_t> cheap_route(std::size_t stops, const StepCost& cost) {
    const Router router{stops, cost};
    Router::Route route = std::ranges::min({router.in_order(), router.nearest_first()}, {},
                                           [&](const Router::Route& each) { return router.cost_of(each); });
    while (router.improve(route)) {
    }
    return {route.begin() + 1, route.end() - 1};
}

}  // namespace fccd::warp
