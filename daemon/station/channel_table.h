#pragma once

#include <array>

#include "daemon/station/station.h"

namespace fccd {

/// The parameters that have a PV, and the further names that areaDetector's clients expect.
[[nodiscard]] std::span<const Channel> channel_table();

inline constexpr std::string_view camera_port = "FCCD";
inline constexpr std::string_view region_port = "ROI1";

struct StatisticChannel {
    std::string_view name;
    double ImageStatistics::* member;
};

inline constexpr auto statistic_channels =
    std::to_array<StatisticChannel>({{"Stats1:Total_RBV", &ImageStatistics::total},
                                     {"Stats1:Total", &ImageStatistics::total},
                                     {"Stats1:Net_RBV", &ImageStatistics::net},
                                     {"Stats1:MeanValue_RBV", &ImageStatistics::mean},
                                     {"Stats1:Sigma_RBV", &ImageStatistics::sigma},
                                     {"Stats1:MinValue_RBV", &ImageStatistics::least},
                                     {"Stats1:MinX_RBV", &ImageStatistics::least_x},
                                     {"Stats1:MinY_RBV", &ImageStatistics::least_y},
                                     {"Stats1:MaxValue_RBV", &ImageStatistics::greatest},
                                     {"Stats1:MaxX_RBV", &ImageStatistics::greatest_x},
                                     {"Stats1:MaxY_RBV", &ImageStatistics::greatest_y},
                                     {"Stats1:CentroidX_RBV", &ImageStatistics::centroid_x},
                                     {"Stats1:CentroidY_RBV", &ImageStatistics::centroid_y},
                                     {"Stats1:SigmaX_RBV", &ImageStatistics::sigma_x},
                                     {"Stats1:SigmaY_RBV", &ImageStatistics::sigma_y}});

inline constexpr std::array<std::string_view, 3> identity_names{"BoardID", "SerialNum", "FPGAVer"};

}  // namespace fccd
