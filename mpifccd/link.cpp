#include "mpifccd/link.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

#include "mpifccd/mpi_calls.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> peer_died{false};

extern "C" void note_dead_peer(int /*signal*/) {
    peer_died = true;
}

/// MPICH names its shared memory after the launcher's process number, and removes it only at a clean end. A
/// later job with that number would take what a killed one left for its own, and hang. For once every rank
/// has it open.
void remove_name_of_shared_memory() {
    std::ifstream maps{"/proc/self/maps"};
    for (std::string line; std::getline(maps, line);) {
        if (const std::size_t name = line.find("/dev/shm/mpich_shm_"); name != std::string::npos) {
            ::unlink(&line[name]);
        }
    }
}

}  // namespace

struct Link::Transfer {
    MPI_Request request = MPI_REQUEST_NULL;
    Message message{};
};

struct Link::Arrival {
    MPI_Message handle;
    int peer;
    int tag;
    MPI_Count size;
};

/// Letters have a communicator of their own, so that no job takes one for its message.
struct Link::Mail {
    struct Parcel {
        Mailbox::Letter letter;
        Transfer transfer{};
    };

    MPI_Comm ranks = MPI_COMM_NULL;
    BufferPool buffers;
    std::deque<Parcel> leaving;
    std::deque<Parcel> arriving;
};

std::chrono::nanoseconds poll_interval(std::chrono::nanoseconds quiet_for) {
    return std::clamp<std::chrono::nanoseconds>(quiet_for / 16, 100us, 2ms);
}

Link::Link(bool use_mpi) : use_mpi_{use_mpi} {
    if (!use_mpi_) {
        return;
    }
    const auto hang_up_handler = std::signal(SIGHUP, SIG_IGN);  // UCX would take this signal for debugging
    int provided = 0;
    mpi().Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    mpi().Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    mpi().Comm_rank(MPI_COMM_WORLD, &rank_);
    mpi().Comm_size(MPI_COMM_WORLD, &ranks_);
    mail_ = std::make_unique<Mail>();
    mpi().Comm_dup(MPI_COMM_WORLD, &mail_->ranks);
    remove_name_of_shared_memory();
    // How launchers announce a dead rank: Hydra with -disable-auto-cleanup, and gforker.
    std::signal(SIGUSR1, note_dead_peer);
    std::signal(SIGQUIT, note_dead_peer);
    std::signal(SIGHUP, hang_up_handler);
}

Link::~Link() {
    if (use_mpi_) {
        mpi().Finalize();
    }
}

void Link::send(Message message) {
    check_peers();
    const auto bytes = message.payload->bytes();
    const auto tag =
        static_cast<int>(static_cast<std::size_t>(message.kind) * Message::tickets + message.ticket);
    Transfer& transfer = sends_.emplace_back(MPI_REQUEST_NULL, std::move(message));
    check(mpi().Isend_c(bytes.data(), std::ssize(bytes), MPI_BYTE, transfer.message.peer, tag, MPI_COMM_WORLD,
                        &transfer.request));
}

bool Link::poll(std::vector<Message>& arrived) {
    if (ranks_ == 1) {
        return false;
    }
    check_peers();
    bool moved = carry_mail();
    while (start_receive()) {
        moved = true;
    }
    for (auto transfer = receives_.begin(); transfer != receives_.end();) {
        const bool next_from_peer = std::none_of(receives_.begin(), transfer, [&](const Transfer& earlier) {
            return earlier.message.peer == transfer->message.peer;
        });
        if (next_from_peer && finished(*transfer)) {
            arrived.push_back(std::move(transfer->message));
            transfer = receives_.erase(transfer);
            moved = true;
        } else {
            ++transfer;
        }
    }
    return std::erase_if(sends_, [this](Transfer& transfer) { return finished(transfer); }) > 0 || moved;
}

bool Link::sending() const {
    return !sends_.empty();
}

template <typename Communicator>
std::optional<Link::Arrival> Link::probe(Communicator ranks) {
    int found = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status;
    // The first probe may do no more than move a message from the transport to where the second finds it.
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
        check(mpi().Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, ranks, &found, &handle, &status));
    }
    if (found == 0) {
        return std::nullopt;
    }
    MPI_Count size = 0;
    check(mpi().Get_count_c(&status, MPI_BYTE, &size));
    return Arrival{handle, status.MPI_SOURCE, status.MPI_TAG, size};
}

void Link::start_receiving(Arrival arrival, Buffer& into, Transfer& transfer) {
    into.resize(static_cast<std::size_t>(arrival.size));
    check(mpi().Imrecv_c(into.bytes().data(), arrival.size, MPI_BYTE, &arrival.handle, &transfer.request));
}

bool Link::start_receive() {
    const std::optional<Arrival> found = probe(MPI_COMM_WORLD);
    if (found) {
        const auto tag = static_cast<std::size_t>(found->tag);
        const auto kind = static_cast<Message::Kind>(tag / Message::tickets);
        Transfer& transfer = receives_.emplace_back(
            MPI_REQUEST_NULL, Message{found->peer, kind, tag % Message::tickets, buffer(kind)});
        start_receiving(*found, *transfer.message.payload, transfer);
    }
    return found.has_value();
}

void Link::reduce(std::span<std::uint64_t> values, Reduction reduction) {
    if (ranks_ == 1) {
        return;
    }
    check_peers();
    const bool root = rank_ == sink_rank();
    Transfer transfer;
    check(mpi().Ireduce_c(root ? MPI_IN_PLACE : values.data(), root ? values.data() : nullptr,
                          std::ssize(values), MPI_UINT64_T, reduction == Reduction::sum ? MPI_SUM : MPI_MAX,
                          sink_rank(), MPI_COMM_WORLD, &transfer.request));
    await(transfer);
}

void Link::broadcast(int root, std::span<std::byte> bytes) {
    if (ranks_ == 1) {
        return;
    }
    check_peers();
    Transfer transfer;
    check(mpi().Ibcast_c(bytes.data(), std::ssize(bytes), MPI_BYTE, root, MPI_COMM_WORLD, &transfer.request));
    await(transfer);
}

bool Link::finished(Transfer& transfer) {
    int done = 0;
    check(mpi().Test(&transfer.request, &done, MPI_STATUS_IGNORE));
    return done != 0;
}

void Link::await(Transfer& transfer) {
    using Clock = std::chrono::steady_clock;
    Clock::duration waited{};
    Clock::time_point last_look = Clock::now();
    wait_until([&] {
        // Capped, so that a pause of the whole job is not taken for the silence of a peer.
        const Clock::time_point now = Clock::now();
        waited += std::min<Clock::duration>(now - std::exchange(last_look, now), 100ms);
        if (deadline_ && waited > *deadline_) {
            give_up(std::format("a rank has not answered for {:g} s", deadline_->count()));
        }
        return finished(transfer);
    });
}

void Link::wait_until(const std::function<bool()>& done) {
    for (auto last_traffic = std::chrono::steady_clock::now(); !done(); check_peers()) {
        const auto now = std::chrono::steady_clock::now();
        last_traffic = carry_mail() ? now : last_traffic;
        std::this_thread::sleep_for(poll_interval(now - last_traffic));
    }
}

bool Link::carry_mail() {
    if (!mail_in_use_ || !mail_) {
        return false;
    }
    for (Mailbox::Letter& letter : mailbox_.take_outgoing()) {
        auto& [sent, transfer] = mail_->leaving.emplace_back(std::move(letter));
        const auto bytes = sent.content->bytes();
        check(mpi().Isend_c(bytes.data(), std::ssize(bytes), MPI_BYTE, sent.peer, sent.subject, mail_->ranks,
                            &transfer.request));
    }
    while (const std::optional<Arrival> found = probe(mail_->ranks)) {
        const std::shared_ptr<Buffer> content = mail_->buffers.acquire();
        start_receiving(
            *found, *content,
            mail_->arriving.emplace_back(Mailbox::Letter{found->peer, found->tag, content}).transfer);
    }
    const bool moving = !mail_->leaving.empty() || !mail_->arriving.empty();
    while (!mail_->leaving.empty() && finished(mail_->leaving.front().transfer)) {
        mail_->leaving.pop_front();
    }
    while (!mail_->arriving.empty() && finished(mail_->arriving.front().transfer)) {
        mailbox_.deliver(std::move(mail_->arriving.front().letter));
        mail_->arriving.pop_front();
    }
    return moving;
}

void Link::check(int mpi_status) {
    if (mpi_status != MPI_SUCCESS) {
        int error_class = 0;
        mpi().Error_class(mpi_status, &error_class);
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        mpi().Error_string(error_class, text.data(), &length);
        give_up(std::format("another rank died or is out of reach (MPI: {})", text.data()));
    }
}

void Link::check_peers() {
    if (peer_died || broken_) {
        give_up("another rank died");
    }
}

void Link::give_up(std::string_view reason) {
    broken_ = true;
    mailbox_.break_off();
    throw RankLost{"{}", reason};
}

void Link::abort(int exit_status) const {
    if (use_mpi_) {
        mpi().Abort(MPI_COMM_WORLD, exit_status);
    }
    std::_Exit(exit_status);
}

}  // namespace fccd
