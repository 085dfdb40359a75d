#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "mpifccd/mailbox.h"
#include "mpifccd/mpifccd.h"
#include "processing/core/buffer.h"

namespace fccd {

struct Message {
    /// A refusal is a failure for which the input is to blame.
    enum class Kind : std::uint8_t { item, result, failure, refusal, report, control };
    static constexpr std::size_t kinds = 6;
    /// Tickets wrap here, which keeps kind and ticket within the smallest tag range that MPI allows.
    static constexpr std::size_t tickets = 4096;

    /// The receiver of an outgoing message, the sender of an incoming one.
    int peer = 0;
    Kind kind = Kind::control;
    std::size_t ticket = 0;
    Lease payload;
};

/// How long to sleep between two polls of MPI, which has no wait that sleeps.
[[nodiscard]] std::chrono::nanoseconds poll_interval(std::chrono::nanoseconds quiet_for);

/// All use of MPI. Every call throws RankLost once a rank is known to be gone.
///
/// Belongs to the thread that constructed it, except for `buffer` and `mailbox`.
class Link {
public:
    static constexpr int source_rank = 0;

    explicit Link(bool use_mpi);
    ~Link();
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int ranks() const { return ranks_; }
    [[nodiscard]] int sink_rank() const { return ranks_ > 1 ? 1 : 0; }
    /// Ranks that only run the stage have nothing to say to each other.
    [[nodiscard]] bool talks_to(int peer) const {
        return peer != rank_ && std::min(peer, rank_) <= sink_rank();
    }

    /// Each kind has its own, so that small messages do not hold large buffers. They outlast a job, as fresh
    /// pages would slow a short one.
    [[nodiscard]] BufferPool& pool(Message::Kind kind) { return pools_.at(static_cast<std::size_t>(kind)); }
    /// An empty payload.
    [[nodiscard]] Lease buffer(Message::Kind kind) { return pool(kind).acquire(); }

    void send(Message message);
    /// Appends the messages that have arrived, each peer's in the order sent. True if any transfer moved.
    bool poll(std::vector<Message>& arrived);
    [[nodiscard]] bool sending() const;

    void reduce(std::span<std::uint64_t> values, Reduction reduction);
    void broadcast(int root, std::span<std::byte> bytes);
    /// For each of those two calls from now on.
    void set_deadline(std::optional<std::chrono::duration<double>> deadline) { deadline_ = deadline; }

    [[nodiscard]] Mailbox& mailbox() {
        mail_in_use_ = true;
        return mailbox_;
    }
    /// Carries the mail meanwhile, as `poll` does.
    void wait_until(const std::function<bool()>& done);

    /// Marks the link broken and throws RankLost.
    [[noreturn]] void give_up(std::string_view reason);
    [[nodiscard]] bool broken() const { return broken_; }
    [[noreturn]] void abort(int exit_status) const;

private:
    struct Transfer;
    struct Arrival;
    struct Mail;

    void check(int mpi_status);
    void check_peers();
    bool finished(Transfer& transfer);
    void await(Transfer& transfer);
    template <typename Communicator>
    std::optional<Arrival> probe(Communicator ranks);
    void start_receiving(Arrival arrival, Buffer& into, Transfer& transfer);
    bool start_receive();
    /// True if any letter moved.
    bool carry_mail();

    bool use_mpi_;
    bool broken_ = false;
    int rank_ = 0;
    int ranks_ = 1;
    std::optional<std::chrono::duration<double>> deadline_;
    std::array<BufferPool, Message::kinds> pools_;
    std::vector<Transfer> sends_;
    std::vector<Transfer> receives_;
    Mailbox mailbox_;
    std::atomic<bool> mail_in_use_ = false;
    std::unique_ptr<Mail> mail_;
};

}  // namespace fccd
