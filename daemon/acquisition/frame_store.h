#pragma once

#include "processing/fastccd/reduced_frame.h"

namespace fccd {

/// Where a run's frames go, in order and with none left out.
class FrameStore {
public:
    virtual ~FrameStore() = default;

    virtual void append(const FrameForms& forms) = 0;
    /// Called after each frame, and several times a second while none comes.
    virtual void commit_if_due() = 0;
};

}  // namespace fccd
