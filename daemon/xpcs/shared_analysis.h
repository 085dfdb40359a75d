#pragma once

#include <thread>

#include "mpifccd/mailbox.h"
#include "processing/xpcs/analysis.h"

/// The live analysis, split by pixel between the rank that writes and every rank after it. The rank that
/// receives takes no share, so that nothing competes with its socket.
namespace fccd {

class MPIFCCD;

/// The side of the rank that writes, which is the first share. Not thread-safe.
class SharedAnalysis {
public:
    /// With no `engine`, it is the only share. Throws InputError for settings that give no analysis.
    SharedAnalysis(MPIFCCD* engine, const Settings& settings, xpcs::Shape shape,
                   std::span<const std::uint32_t> bad_pixels);
    ~SharedAnalysis();
    SharedAnalysis(const SharedAnalysis&) = delete;
    SharedAnalysis& operator=(const SharedAnalysis&) = delete;

    [[nodiscard]] const xpcs::Qmap& qmap() const { return *qmap_; }
    [[nodiscard]] const xpcs::Books& books() const { return own_->books(); }

    // As those of xpcs::Analysis. They wait while another rank is far behind, and throw Error if it has
    // failed.
    void start_at(std::uint64_t number);
    /// Takes what `xpcs::pack_frame` made.
    void add(const std::shared_ptr<const Buffer>& frame);
    void advance_to(std::uint64_t number);
    [[nodiscard]] xpcs::Result result(bool last);

private:
    void tell_all(int subject, const std::shared_ptr<const Buffer>& content);
    /// Null for one that only says that a frame was taken, or that is for an earlier analysis.
    [[nodiscard]] std::shared_ptr<const Buffer> next_answer();

    int other_shares_;
    Mailbox* mailbox_ = nullptr;
    /// Tells this analysis's answers from those of one that was given up.
    std::uint64_t serial_;
    std::shared_ptr<const xpcs::Qmap> qmap_;
    std::unique_ptr<xpcs::Analysis> own_;
    int frames_unanswered_ = 0;
};

/// The side of each later rank: works at a low priority for as long as the result is held.
[[nodiscard]] std::jthread take_xpcs_share(MPIFCCD& engine);

}  // namespace fccd
