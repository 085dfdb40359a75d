#pragma once

#include "gui/monitor.h"

/// Each draws one part of the block Xpcs1:, for the daemon's panels and for a result's page alike.
namespace fccd::gui {

/// With its errors and its fit.
QWidget* make_g2_of_bin(Monitor& monitor);
QWidget* make_g2_of_all(Monitor& monitor);
QWidget* make_rates(Monitor& monitor);
QWidget* make_two_time(Monitor& monitor);
QWidget* make_saxs_image(Monitor& monitor);
/// The whole run's curve, over those of its tenths.
QWidget* make_saxs_curve(Monitor& monitor);
QWidget* make_intensity(Monitor& monitor);
QWidget* make_photon_histogram(Monitor& monitor);

/// A few lines: the frames, the chosen bin's fit, the diffusion coefficient, and any alarm.
QWidget* make_xpcs_summary(Monitor& monitor);
QWidget* make_bin_choice(Monitor& monitor);

}  // namespace fccd::gui
