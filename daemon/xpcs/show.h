#pragma once

#include "daemon/station/board.h"
#include "processing/xpcs/result.h"

/// XPCS results as the channels of the block Xpcs1:.
namespace fccd {

/// Everything, as for a result from a file.
void show_result(Board& board, const xpcs::Result& result);

/// Only Xpcs1:Labels. Null empties it.
void show_labels(Board& board, const xpcs::Qmap* qmap);
/// All but the labels. A result with no qmap empties them.
void show_curves(Board& board, const xpcs::Result& result);
/// Only what depends on Xpcs1:Bin and Xpcs1:Precision.
void show_chosen_bin(Board& board, const xpcs::Result& result);

}  // namespace fccd
